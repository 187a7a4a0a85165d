# What the lung-cancer paper printed. `printed` is text, because its digits carry its precision.
needs: &cohort {data: [paper], time: null, event: null, event_value: null, predictors: null, reading: {}}

groups:
  - where: Figure 1
    evidence: lung-correlations
    rule: exact
    needs: *cohort
    condition: if gaps are filled with means
    claims:
      - {id: corr.ecog_karno, what: Correlation of ECOG and Karnofsky scores, printed: "-0.8"}
      - {id: corr.karno_patkarno, what: Correlation of the two Karnofsky scores, printed: "0.51"}
      - {id: corr.wtloss_sex, what: Correlation of weight loss and sex, printed: "-0.13"}

  - where: Table 2
    evidence: lung-hunting
    rule: chance
    needs: {<<: *cohort, train_fraction: 0.6, hunt_repeats: 50, hunt_trees: 500, hunt_variables: 2}
    condition: &split if 60% of rows train
    claims:
      - {id: hunt.variables, what: Candidate variables, printed: "7", rule: exact, needs: *cohort, condition: ""}
      - {id: hunt.rows, what: Complete training rows, printed: "104"}
      - {id: hunt.size, what: Mean model size, printed: "1.68"}
      - {id: hunt.size_sd, what: SD of model size, printed: "0.4712"}
      - {id: hunt.error, what: Mean prediction error (%), printed: "45.9126"}
      - {id: hunt.error_sd, what: SD of prediction error, printed: "8.3596"}
      - {id: hunt.frequency.sex, what: Repeats that keep sex (%), printed: "30"}
      - {id: hunt.frequency.ph.ecog, what: Repeats that keep ECOG (%), printed: "26"}

  - where: Table 3
    evidence: lung-cox
    rule: chance
    needs: &training {<<: *cohort, train_fraction: 0.6}
    condition: *split
    claims:
      - {id: cox.coef.sex, what: Coefficient of sex, printed: "-0.4004"}
      - {id: cox.se.sex, what: Standard error for sex, printed: "0.2170"}
      - {id: cox.coef.ph.ecog, what: Coefficient of ECOG, printed: "0.5759"}
      - {id: cox.se.ph.ecog, what: Standard error for ECOG, printed: "0.1405"}

  - where: Table 3
    evidence: lung-arithmetic
    rule: arithmetic
    given: {b: "-0.4004", se: "0.2170"}
    claims:
      - {id: arithmetic.hr.sex, what: Hazard ratio of sex, printed: "0.6701", formula: exp(b)}
      - {id: arithmetic.low.sex, what: Its lower limit, printed: "0.4379", formula: &low exp(b - 1.959964 * se)}
      - {id: arithmetic.high.sex, what: Its upper limit, printed: "1.025", formula: &high exp(b + 1.959964 * se)}
      - {id: arithmetic.z.sex, what: Its z, printed: "-1.845", formula: b / se}
      - {id: arithmetic.p.sex, what: Its p, printed: "0.0651", formula: &p erfc(abs(b / se) / sqrt(2))}

  - where: Table 3
    evidence: lung-arithmetic
    rule: arithmetic
    given: {b: "0.5759", se: "0.1405"}
    claims:
      - {id: arithmetic.hr.ph.ecog, what: Hazard ratio of ECOG, printed: "1.7788", formula: exp(b)}
      - {id: arithmetic.low.ph.ecog, what: Its lower limit, printed: "1.3505", formula: *low}
      - {id: arithmetic.high.ph.ecog, what: Its upper limit, printed: "2.343", formula: *high}
      - {id: arithmetic.z.ph.ecog, what: Its z, printed: "4.098", formula: b / se}
      - {id: arithmetic.p.ph.ecog, what: Its p, printed: "4.17e-05", formula: *p}

  - where: Table 4
    evidence: lung-cox
    rule: chance
    needs: *training
    condition: *split
    claims:
      - {id: cox.concordance, what: Concordance, printed: "0.654"}
      - {id: cox.concordance_se, what: Its standard error, printed: "0.032"}
      - {id: cox.likelihood_ratio, what: Likelihood-ratio statistic, printed: "19.48"}
      - {id: cox.wald, what: Wald statistic, printed: "19.61"}
      - {id: cox.score, what: Score statistic, printed: "20.07"}

  - where: Table 4
    evidence: lung-arithmetic
    rule: arithmetic
    formula: exp(-statistic / 2)
    claims:
      - {id: arithmetic.likelihood_ratio.p, what: Likelihood-ratio p, printed: "6e-05", given: {statistic: "19.48"}}
      - {id: arithmetic.wald.p, what: Wald p, printed: "6e-05", given: {statistic: "19.61"}}
      - {id: arithmetic.score.p, what: Score p, printed: "4e-05", given: {statistic: "20.07"}}

  - where: Table 3, against Table 5
    evidence: lung-arithmetic
    rule: arithmetic
    formula: original
    claims:
      - {id: arithmetic.coef.sex, what: The coefficient of sex is the one resampled, printed: "-0.4004", given: {original: "-0.4003683"}}
      - {id: arithmetic.coef.ph.ecog, what: So is that of ECOG, printed: "0.5759", given: {original: "0.5759396"}}

  - where: Figure 3
    evidence: lung-roc
    rule: chance
    needs: {<<: *training, horizons: null}
    condition: *split
    claims:
      - {id: roc.auc, what: "AUC, under any of six readings", printed: "0.69"}

  - where: Table 5
    evidence: lung-bootstrap
    rule: chance
    needs: {<<: *training, bootstraps: 1000}
    condition: *split
    claims:
      - {id: bootstrap.bias.sex, what: Bootstrap bias of sex, printed: "-0.0239"}
      - {id: bootstrap.se.sex, what: Bootstrap standard error of sex, printed: "0.2259"}
      - {id: bootstrap.bias.ph.ecog, what: Bootstrap bias of ECOG, printed: "0.0298"}
      - {id: bootstrap.se.ph.ecog, what: Bootstrap standard error of ECOG, printed: "0.1708"}

  - where: Figure 4
    evidence: lung-shapley
    rule: chance
    needs: *training
    condition: for a man with ECOG 1
    claims:
      - {id: shapley.prediction, what: One patient's prediction, printed: "0.16"}
      - {id: shapley.sex, what: Shapley value of sex, printed: "0.17"}
      - {id: shapley.ph.ecog, what: Shapley value of ECOG, printed: "0.03"}

conclusions:
  - id: key_variables
    where: Sections 4.1 and 5.1
    statement: Sex and ECOG are the variables that matter most
    test: Gain in cross-validated C of Cox on those two, over Cox on the other five
    condition: &chosen the pair was chosen on some of these patients, which favours it
    evidence: lung-pair
    needs: *cohort
  - id: ecog_matters
    where: Sections 4.2 and 5.1
    statement: A worse ECOG score means a higher hazard of death
    test: Hazard ratio per point, on all rows, adjusted for the other six predictors
    scale: ratio
    evidence: lung-imputation
    needs: *cohort
  - id: women_live_longer
    where: Sections 4.2 and 5.1
    statement: Women survive longer
    test: Hazard ratio of women against men, on all rows, adjusted for the other six predictors
    scale: ratio
    below: 1
    evidence: lung-imputation
    needs: *cohort
  - id: groups_differ
    where: Section 4.3
    statement: The high-risk group survives less well than the low-risk group
    test: Hazard ratio of the two groups among held-back patients, averaged over splits
    scale: ratio
    evidence: lung-pair
    needs: *training
  - id: separates_risk
    where: Sections 4.2 and 4.4
    statement: The model with sex and ECOG tells high risk from low
    test: Cross-validated C of Cox on those two, against a coin's
    scale: score
    above: 0.5
    condition: *chosen
    evidence: lung-pair
    needs: *cohort
  - id: coefficients_are_stable
    where: Sections 4.5 and 5.1
    statement: The coefficients stay close to their estimates under the bootstrap
    test: Size of the bootstrap bias, in standard errors, in the middle 95% of splits. Under a quarter is commonly taken as negligible
    parts: [Sex, ECOG]
    scale: ratio
    below: 0.25
    evidence: lung-pair
    needs: {<<: *training, bootstraps: 1000}
  - id: shapley_confirms
    where: Sections 4.6 and 5.1
    statement: Shapley values confirm that sex and ECOG matter
    test: None could fail
    untestable: in a linear model they only restate the coefficients
    evidence: lung-shapley
  - id: procedure_separates_risk
    own: true
    statement: Does the whole procedure, with a fresh hunt each time, beat a coin?
    test: Cross-validated C of hunting and then Cox
    scale: score
    above: 0.5
    evidence: lung-discrimination
    needs: &method {<<: *cohort, hunt_repeats: 50, hunt_trees: 500, hunt_variables: 2}
  - id: hunting_selects
    own: true
    statement: Does variable hunting choose better than chance?
    test: Gain in cross-validated C over two variables picked at random
    evidence: lung-discrimination
    needs: *method

reports:
  flow: "No"
  events: "No"
  missing: "No"
  size: "No"
  timing: "No"
  leakage: "Partly: a split, but not which rows gave each score"
  discrimination: "Partly: C with its standard error, on training rows"
  calibration: "No"
  benefit: "No"
  subgroups: "No"
  model: "Partly: coefficients, but no baseline"
