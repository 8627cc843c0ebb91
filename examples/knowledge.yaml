# No arrow runs from a later tier to an earlier one.
tiers:
  - [age, sex]
  - [education]
  - [smoking, exercise, overweight, hypertension, cough, heart_disease]
