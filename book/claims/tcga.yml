# What the TCGA paper printed. `printed` is text, because its digits carry its precision.
groups:
  - where: Section 3
    evidence: tcga-counts
    rule: exact
    needs: {data: [paper]}
    claims:
      - {id: counts.patients, what: Patients in the source, printed: "10915"}
      - {id: counts.types, what: Cancer types in the source, printed: "33"}
      - id: counts.cleaned
        what: Patients after cleaning
        printed: "5384"
        condition: &melanoma if melanoma is left out
        needs: &cohort
          data: [paper]
          time: null
          event: null
          event_value: null
          predictors: null
          reading: {}
          endpoint: OS
          cancer_types: null
          leave_out: [SKCM]

  - where: Figure 1
    evidence: tcga-curves
    rule: curve
    needs: *cohort
    condition: *melanoma
    claims:
      - {id: km.floor.tumor_free, what: "Tumour free: where overall survival ends", printed: "0.55"}
      - {id: km.floor.tumor_free.pfi, what: "Tumour free: where the progression-free curve ends", printed: "0.72"}
      - {id: km.floor.with_tumor, what: "With tumour: how low survival falls after day 2,000", printed: "0.1", relation: below}
      - {id: km.floor.with_tumor.pfi, what: "With tumour: how low the progression-free curve falls after day 2,000", printed: "0.1", relation: below}

  - where: Figure 3
    evidence: tcga-curves
    rule: curve
    needs: *cohort
    condition: *melanoma
    claims:
      - {id: km.floor.stage_1, what: "Stage I: where survival ends", printed: "0.51"}
      - {id: km.floor.stage_2, what: "Stage II: where survival ends", printed: "0.28"}
      - {id: km.floor.stage_3, what: "Stage III: where survival ends", printed: "0.21"}
      - {id: km.day_2000.stage_4, what: "Stage IV: survival at day 2,000", printed: "0.3", relation: below}

  - where: Section 4.1
    evidence: tcga-tuning
    rule: chance
    needs: &split {<<: *cohort, train_fraction: 0.8}
    condition: *melanoma
    claims:
      - {id: tuning.c.low, what: Lowest C among the trees' tuning trials, printed: "0.80"}
      - {id: tuning.c.high, what: Highest C among those trials, printed: "0.82"}
      - {id: tuning.cwgb.level, what: Componentwise rounds until C is level, printed: "300", relation: below}
      - {id: tuning.cwgb.n_estimators, what: Best componentwise rounds, printed: "493"}
      - {id: tuning.gbm.min_samples_leaf, what: Best boosting leaf, printed: "9"}
      - {id: tuning.gbm.max_features, what: Best boosting features, printed: "2"}
      - {id: tuning.gbm.min_samples_split, what: Best boosting split, printed: "11"}
      - {id: tuning.gbm.n_estimators, what: Best boosting trees, printed: "188"}
      - {id: tuning.rsf.min_samples_leaf, what: Best forest leaf, printed: "3"}
      - {id: tuning.rsf.max_features, what: Best forest features, printed: "1"}
      - {id: tuning.rsf.min_samples_split, what: Best forest split, printed: "16"}
      - {id: tuning.rsf.n_estimators, what: Best forest trees, printed: "21"}

  - where: Figure 8
    evidence: tcga-splits
    rule: chance
    needs: *split
    condition: *melanoma
    claims:
      - {id: c_index.rsf, what: Test C of the forest, printed: "0.87"}
      - {id: c_index.gbm, what: Test C of boosting, printed: "0.85"}
      - {id: c_index.cox, what: Test C of Cox, printed: "0.79"}
      - {id: c_index.cwgb, what: Test C of componentwise boosting, printed: "0.79"}

  - where: Figure 9 and section 5
    evidence: tcga-test
    rule: chance
    needs: *split
    condition: *melanoma
    claims:
      - {id: auc.mean.cox, what: Mean AUC of Cox, printed: "0.84"}
      - {id: auc.lowest.cox, what: Lowest AUC of Cox, printed: "0.65"}
      - {id: auc.reaches_mean.cox, what: Day on which Cox's AUC reaches its mean, printed: "1000"}
      # Section 5 gives one AUC for the two, beside the forest's C.
      - {id: auc.mean.trees, what: "Mean AUC of the forest, or of boosting", printed: "0.90"}

  - where: Section 4.2
    evidence: tcga-groups
    rule: chance
    needs: *split
    condition: *melanoma
    claims:
      - {id: cut.rsf.1, what: First cut of the forest's score, printed: "1.84"}
      - {id: cut.rsf.2, what: Its second cut, printed: "8.45"}
      - {id: cut.rsf.3, what: Its third cut, printed: "22.53"}
      - {id: cut.gbm.1, what: First cut of boosting's score, printed: "15.96"}
      - {id: cut.gbm.2, what: Its second cut, printed: "29.33"}
      - {id: cut.gbm.3, what: Its third cut, printed: "43.54"}

  - where: Section 3, against Table 2
    evidence: tcga-arithmetic
    rule: arithmetic
    slip: the size of the cohort
    formula: a + b + c + d
    claims:
      - {id: total.rsf, what: The cohort as the sum of the forest's groups, printed: "5384", given: &rsf {a: "1459", b: "1458", c: "1167", d: "1750"}}
      - {id: total.gbm, what: The cohort as the sum of boosting's groups, printed: "5384", given: &gbm {a: "1461", b: "1458", c: "1165", d: "1750"}}

  - where: Section 4.2 and Table 2
    evidence: tcga-arithmetic
    rule: arithmetic
    slip: the groups are not quarters
    formula: (a + b + c + d) / 4
    claims:
      - {id: size.rsf.1, what: "Forest: low-risk group", printed: "1459", given: *rsf}
      - {id: size.rsf.2, what: "Forest: medium-low group", printed: "1458", given: *rsf}
      - {id: size.rsf.3, what: "Forest: medium-high group", printed: "1167", given: *rsf}
      - {id: size.rsf.4, what: "Forest: high-risk group", printed: "1750", given: *rsf}
      - {id: size.gbm.1, what: "Boosting: low-risk group", printed: "1461", given: *gbm, condition: if no scores tie}
      - {id: size.gbm.2, what: "Boosting: medium-low group", printed: "1458", given: *gbm}
      - {id: size.gbm.3, what: "Boosting: medium-high group", printed: "1165", given: *gbm}
      - {id: size.gbm.4, what: "Boosting: high-risk group", printed: "1750", given: *gbm}

  - where: Table 3, against Table 2
    evidence: tcga-arithmetic
    rule: arithmetic
    formula: group - men
    claims:
      - {id: group.rsf.women, what: Women in the forest's low-risk group, printed: "9", given: {group: "1459", men: "484"}}
      - {id: group.gbm.women, what: Women in boosting's high-risk group, printed: "667", given: {group: "1750", men: "1078"}}

  - where: Table 3
    evidence: tcga-groups
    rule: chance
    needs: *split
    condition: *melanoma
    claims:
      - {id: group.rsf.men, what: Men in the forest's low-risk group, printed: "484"}
      - {id: group.rsf.age, what: That group's mean age, printed: "47.98"}
      - {id: group.gbm.men, what: Men in boosting's high-risk group, printed: "1078"}
      - {id: group.gbm.age, what: That group's mean age, printed: "64.7"}

conclusions:
  - id: men_fare_worse
    where: Section 3, Figure 2
    statement: Men fare worse than women
    test: Crude hazard ratio of men against women
    parts: [Death, Progression]
    scale: ratio
    evidence: tcga-sex-and-stage
    needs: &real
      data: [paper, stand-in]
      time: null
      event: null
      event_value: null
      predictors: null
      reading: {}
      endpoint: OS
      cancer_types: null
  - id: more_so_for_progression
    where: Section 3, Figure 2
    statement: The gap between the sexes is wider for progression than for death
    test: Men's hazard ratio for progression over that for death, with a bootstrap of the patients
    scale: ratio
    evidence: tcga-sex-and-stage
    needs: *real
  - id: stage_orders_survival
    where: Section 3, Figure 3
    statement: The higher the stage, the lower the survival
    test: Crude hazard ratio of each stage against the one below
    parts: [II vs I, III vs II, IV vs III]
    scale: ratio
    evidence: tcga-sex-and-stage
    needs: *real
  - id: trees_beat_cox
    where: Sections 4.1 and 5
    statement: The forest and boosting beat the paper's other two models
    test: Gain in test C over the audit's splits, with the paper's predictors, coding and settings
    parts: [Forest vs Cox, Forest vs componentwise, Boosting vs Cox, Boosting vs componentwise]
    condition: with cancer types and stages numbered, which handicaps the linear models
    evidence: tcga-splits
    needs: &status {<<: *real, data: [paper]}
  - id: groups_differ
    where: Sections 4.2 and 5
    statement: Neighbouring risk groups differ in survival
    test: Hazard ratio of each group against the one below, among test rows, averaged over the audit's splits
    parts: &steps
      - Forest, medium-low
      - Forest, medium-high
      - Forest, high
      - Boosting, medium-low
      - Boosting, medium-high
      - Boosting, high
    scale: ratio
    evidence: tcga-own-terms
    needs: *status
  - id: status_matters_most
    where: Section 4.2, Table 3
    statement: Of sex, age and tumour status, the status matters most
    test: Test C of tumour status alone, less that of each other feature alone, over the audit's splits
    parts: [Against age, Against sex]
    condition: as an association, since it is recorded after follow-up
    evidence: tcga-own-terms
    needs: *status
  - id: age_comes_next
    where: Section 4.2, Table 3
    statement: Of those three, age comes next
    test: Test C of age alone, less that of sex alone, over the audit's splits
    evidence: tcga-own-terms
    needs: *real
  - id: brain_tumours
    where: Section 4.2
    statement: Men's risk of a brain tumour rises with age
    test: None is possible among people who all have cancer already
    untestable: needs people who are followed from before any tumour
    evidence: tcga-counts
  - id: trees_beat_cox_at_diagnosis
    own: true
    statement: Do the trees still beat the paper's Cox model without tumour status?
    test: Gain in cross-validated C, with the paper's coding and settings
    parts: &trees [Forest, Boosting]
    evidence: tcga-discrimination
    needs: &diagnosis {<<: *real, after_baseline: null}
  - id: trees_beat_fair_cox
    own: true
    statement: Do trees beat Cox when both are given the same care?
    test: Gain in cross-validated C, from what is known at diagnosis. Both get an indicator for each level, and the trees are retuned in each fold
    parts: *trees
    evidence: tcga-discrimination
    needs: *diagnosis
  - id: groups_differ_at_diagnosis
    own: true
    statement: Do neighbouring risk groups still differ without tumour status?
    test: Hazard ratio of each group against the one below, among our split's test rows
    parts: *steps
    scale: ratio
    evidence: tcga-held-out-groups
    needs: *diagnosis

reports:
  flow: "Partly: totals, but not the rules"
  events: "Partly: patients, but not events"
  missing: "No"
  size: "No"
  timing: "No"
  leakage: "Partly: a test set, but not how tuning was kept from it"
  discrimination: "Partly: no intervals"
  calibration: "No"
  benefit: "No"
  subgroups: "No"
  model: "No"
