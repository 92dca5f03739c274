description: A change to the code, analysed, designed, planned, made and reviewed
needs_request: true
steps:
  - reports:
      analyst: { prefix: AN, must_quote: true }
      architect: { prefix: ARC, reads: [analyst], follow: true }
      planner: { prefix: PLAN, reads: [analyst, architect], follow: true }
    implementer: implementer
    verifier: reviewer
    verifications: 3
