# What the prostate paper printed. `printed` is text, because its digits carry its precision.
groups:
  - where: Section 1.1
    evidence: prostate-data
    rule: exact
    needs: &seer {data: [paper]}
    claims:
      - {id: counts.eligible, what: Men who meet the first criteria, printed: "212094"}
      - {id: counts.no_time, what: Without a survival time, printed: "2425"}
      - {id: counts.spread, what: Metastatic or node-positive, printed: "118108"}
      - {id: counts.missing, what: "Missing PSA, Gleason score or T stage", printed: "79940"}

  - where: Section 1.1
    evidence: prostate-data
    rule: arithmetic
    claims:
      - id: counts.cohort
        what: Men left after the exclusions
        printed: "11621"
        formula: eligible - no_time - spread - missing
        given: {eligible: "212094", no_time: "2425", spread: "118108", missing: "79940"}
      - {id: counts.train, what: Four fifths of them, printed: "9297", formula: 0.8 * men, given: {men: "11621"}}
      - {id: counts.test, what: One fifth of them, printed: "2324", formula: 0.2 * men, given: {men: "11621"}}

  - where: Section 1.2.1
    evidence: prostate-search
    rule: chance
    needs: *seer
    claims:
      - {id: search.depth, what: Best number of layers, printed: "3"}
      - {id: search.width, what: Best nodes in a layer, printed: "30"}
      - {id: search.learning_rate, what: Best learning rate, printed: "0.01"}
      - {id: search.dropout, what: Best dropout, printed: "0.2"}
      - {id: search.momentum, what: Best momentum, printed: "0.889"}

  - where: Section 2
    evidence: prostate-results
    rule: chance
    needs: *seer
    claims:
      - {id: c_index.deepsurv, what: C-index of DeepSurv, printed: "0.713"}
      - {id: c_index.cox, what: C-index of Cox, printed: "0.654"}
      - {id: brier.deepsurv.12, what: Brier score of DeepSurv at 1 year, printed: "0.312"}
      - {id: brier.deepsurv.36, what: Brier score of DeepSurv at 3 years, printed: "0.229"}
      - {id: brier.cox.12, what: Brier score of Cox at 1 year, printed: "0.356"}
      - {id: brier.cox.36, what: Brier score of Cox at 3 years, printed: "0.241"}
      - {id: auc.deepsurv.12, what: AUC of DeepSurv at 1 year, printed: "0.680"}
      - {id: auc.deepsurv.36, what: AUC of DeepSurv at 3 years, printed: "0.652"}
      - {id: auc.cox.12, what: AUC of Cox at 1 year, printed: "0.631"}
      - {id: auc.cox.36, what: AUC of Cox at 3 years, printed: "0.649"}

conclusions:
  - id: deepsurv_beats_cox
    where: Abstract and section 3
    statement: DeepSurv predicts survival better than Cox in SEER
    test: Gain in cross-validated C, with the search inside each fold
    evidence: prostate-discrimination
    needs: *seer
  - id: deepsurv_beats_cox_elsewhere
    own: true
    statement: Does DeepSurv beat Cox in other men with prostate cancer?
    test: Gain in cross-validated C for recurrence after prostatectomy, with the search inside each fold
    condition: in a small cohort, with another endpoint
    evidence: prostate-real
  - id: deepsurv_beats_cox_in_breast_cancer
    own: true
    statement: Does it beat Cox on its own benchmark, in breast cancer?
    test: Gain in C on GBSG, after training and searching on Rotterdam
    evidence: prostate-real
  - id: deepsurv_beats_splines_in_breast_cancer
    own: true
    statement: Does it still win there when Cox's effects may bend too?
    test: Gain in C on GBSG over Cox with splines
    evidence: prostate-real

reports:
  flow: "Yes"
  events: "Partly: patients, but neither events nor the endpoint"
  missing: "Partly: rows with gaps were dropped; cores are not mentioned"
  size: "No"
  timing: "Yes: measured at diagnosis"
  leakage: "No: the test set chose the network"
  discrimination: "Partly: no intervals"
  calibration: "Partly: Brier scores only"
  benefit: "No"
  subgroups: "No"
  model: "No"
