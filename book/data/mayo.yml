# Dickson et al., Hepatology 1989. It is typed with no baseline, so it only ranks.
name: Mayo score for primary biliary cholangitis
event: death
terms:
  - {column: bili, unit: mg/dl, log: true, coefficient: 0.871}
  - {column: albumin, unit: g/dl, log: true, coefficient: -2.53}
  - {column: age, unit: years, coefficient: 0.039}
  - {column: protime, unit: seconds, log: true, coefficient: 2.38}
  # 0 for none, 0.5 if untreated or controlled by diuretics, 1 if present despite them.
  - {column: edema, unit: "0, 0.5 or 1", coefficient: 0.859}
