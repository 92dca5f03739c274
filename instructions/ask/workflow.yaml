description: One question about a codebase, answered with quotations
needs_request: true
steps:
  - reports:
      answer: { prefix: ANS, must_quote: true }
    verifier: verify
    verifications: 3
