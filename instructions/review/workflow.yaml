description: Markdown documents, held to the code that they point into
steps:
  - documents: author
    verifier: verify
    verifications: 3
