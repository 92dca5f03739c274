terms:
  - name: Quillfeather
  - name: Kubernetes
    misheard: [cube are netties]
  - name: PostgreSQL
    aliases: [Postgres]
  - name: Grafana
    misheard: [Graphana]
  - name: York
