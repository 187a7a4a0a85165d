groups:
  - where: R's help page for the data
    evidence: leukaemia-data      # a label in the notebook
    rule: exact
    needs: {data: [paper]}
    claims:
      - {id: patients, what: Patients in the trial, printed: "42"}

conclusions:
  - id: prolongs
    statement: 6-MP prolongs remission
    test: Log hazard ratio of relapse, placebo against 6-MP
    evidence: leukaemia-effect
    needs: {data: [paper]}
