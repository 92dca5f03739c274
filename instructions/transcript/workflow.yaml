description: Names and slips in a recogniser's transcript, corrected span by span
meaning: meaning
repairs: 1
min_confidence: 0.7
steps:
  - stage: glossary
    builtin: true
  - stage: homophones
  - stage: spoken_word
    removes_repetition: true
  - stage: grammar
