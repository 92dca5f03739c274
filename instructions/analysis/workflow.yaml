description: How an agentic system runs, what it remembers, and what it takes to be true
preamble: conventions.md
steps:
  - reports:
      boundary: { prefix: BND }
      runtime: { prefix: RT, reads: [boundary], must_quote: true }
      memory: { prefix: MEM, reads: [boundary, runtime], must_quote: true }
      epistemic: { prefix: EPI, reads: [boundary, runtime], must_quote: true }
    reconciler: reconciliation
    verifier: verify
    verifications: 3
  - reports:
      memory-profile: {}
    verifier: verify-profile
    verifications: 2
  - reports:
      synthesis: {}
    verifier: verify-synthesis
    verifications: 2
