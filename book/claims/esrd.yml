# What the dialysis paper printed. `printed` is text, because its digits carry its precision.
groups:
  - where: Section 3.1
    evidence: esrd-data
    rule: exact
    needs: &hospital {data: [paper]}
    claims:
      - {id: counts.records, what: Hospital records, printed: "287059"}
      - {id: counts.dialysis, what: Samples on dialysis, printed: "507"}
      - {id: counts.other, what: Samples not on dialysis, printed: "831"}
      - {id: counts.features, what: Laboratory features, printed: "25"}
      - {id: pca.creatinine, what: "PCA weight of creatinine (% of the top feature), which depends on its units", printed: "100", evidence: esrd-units}

  - where: Sections 3.1 and 3.2
    evidence: esrd-data
    rule: arithmetic
    claims:
      - {id: counts.samples, what: The two groups together, printed: "1338", formula: a + b, given: {a: "507", b: "831"}}
      - {id: counts.train, what: Four fifths of them, printed: "1070", formula: 0.8 * n, given: {n: "1338"}}
      - {id: counts.test, what: One fifth of them, printed: "268", formula: 0.2 * n, given: {n: "1338"}}

  - where: Section 3.2
    evidence: esrd-test
    rule: chance
    needs: *hospital
    claims:
      - {id: selected.named, what: Features kept from the five that it names, printed: "5", evidence: esrd-wrapper}
      - {id: auc.ensemble, what: AUC of the ensemble (ours is nested), printed: "0.97", evidence: esrd-discrimination}
      - {id: errors.ensemble, what: Errors per 268 test samples, printed: "5"}
      - {id: rank.ensemble, what: Rank of the ensemble by mean accuracy, printed: "1", where: Table 2, evidence: esrd-table}

conclusions:
  - id: predicts_dialysis
    where: Section 3.2
    statement: The ensemble is an effective predictor of dialysis
    test: Nested AUC of the weighted vote, against a coin's
    scale: score
    above: 0.5
    condition: &survey on survey data, not the hospital's
    evidence: esrd-discrimination
    needs: &real
      data: [paper, stand-in]
      event: null
      event_value: null
      predictors: null
      reading: {}
  - id: ensemble_beats_members
    where: Section 3.2, Table 2
    statement: The ensemble is better than any single learner
    test: Gain in nested cross-validation over the member that looked best in training
    parts: [AUC, Accuracy]
    condition: *survey
    evidence: esrd-rivals
    needs: *real
  - id: ensemble_is_steadier
    where: Sections 3.2 and 4
    statement: Its accuracy varies less than the single learners'
    test: How far a member's accuracy in a fold lies from its mean, averaged over the ten, less the same for the vote
    condition: *survey
    evidence: esrd-rivals
    needs: *real
  - id: tells_when_to_start
    where: Introduction and section 4
    statement: It shows when dialysis should start
    test: None is possible with a label of who is already on dialysis
    untestable: needs outcomes under earlier and later starts
    evidence: esrd-timing
  - id: ensemble_beats_marker
    own: true
    statement: Do ten classifiers beat creatinine alone?
    test: Gain in nested AUC over a logistic regression on creatinine
    condition: *survey
    evidence: esrd-rivals
    needs: {<<: *real, marker: null}

reports:
  flow: "Partly: totals, but not the rules"
  events: "Yes"
  missing: "No"
  size: "No"
  timing: "No"
  leakage: "No: features and weights seem to be chosen on all rows"
  discrimination: "Partly: no intervals"
  calibration: "No"
  benefit: "No"
  subgroups: "No"
  model: "No"
