"""What a sentence calls the predictors of the book's own datasets, by their labels."""

from typing import NamedTuple

from survutil.datasets.analytes import ANALYTES, LABELS


class Phrase(NamedTuple):
    """A predictor as a noun, and what a patient has who has more of it, or has it at all."""

    noun: str
    more: str = ""


_PLAIN = (
    *("Cancer type", "Stage", "Tumour status", "Sex", "Institution", "Treatment", "Transplant"),
    *("Financial aid", "Full-time work experience", "Hormonal treatment", "Chemotherapy"),
    *("Ascites", "Oedema", "Spider naevi", "Enlarged liver", "Earlier bypass surgery"),
)
PHRASES = {
    **{label: Phrase(label.lower()) for label in _PLAIN},
    **{
        LABELS[name]: Phrase(analyte.words[0].lower() + analyte.words[1:])
        for name, analyte in ANALYTES.items()
    },
    "Age (years)": Phrase("age", "older age"),
    "Male": Phrase("sex", "male sex"),
    # Rossi
    "Black race": Phrase("race", "Black race"),
    "Married": Phrase("marriage"),
    "Released on parole": Phrase("parole"),
    "Prior convictions": Phrase("prior convictions", "more prior convictions"),
    # Lung cancer
    "Sex (1 male, 2 female)": Phrase("sex", "female sex"),
    "ECOG score (physician)": Phrase("ECOG score", "a worse ECOG score"),
    "Karnofsky score (physician)": Phrase(
        "the physician's Karnofsky score", "a better Karnofsky score from the physician"
    ),
    "Karnofsky score (patient)": Phrase(
        "the patient's own Karnofsky score", "a better Karnofsky score from the patient"
    ),
    "Calories at meals (kcal)": Phrase("calories at meals", "larger meals"),
    "Weight loss in six months (lb)": Phrase("weight loss", "more weight loss"),
    # Breast cancer
    "Postmenopausal": Phrase("menopause", "the menopause"),
    "Tumour size (mm)": Phrase("tumour size", "larger tumours"),
    "Tumour grade": Phrase("tumour grade", "a higher tumour grade"),
    "Positive lymph nodes": Phrase("the number of positive nodes", "more positive nodes"),
    "Progesterone receptor (fmol/l)": Phrase("progesterone receptor", "more progesterone receptor"),
    "Oestrogen receptor (fmol/l)": Phrase("oestrogen receptor", "more oestrogen receptor"),
    "Year of surgery": Phrase("the year of surgery", "later surgery"),
    # Prostate cancer
    "PSA (ng/mL)": Phrase("PSA", "a higher PSA"),
    "Gleason score": Phrase("Gleason score", "a higher Gleason score"),
    "Positive cores": Phrase("the number of positive cores", "more positive cores"),
    # Liver disease
    "Enlarged liver": Phrase("an enlarged liver"),
    "Bilirubin (mg/dl)": Phrase("bilirubin", "higher bilirubin"),
    "Cholesterol (mg/dl)": Phrase("cholesterol", "higher cholesterol"),
    "Albumin (g/dl)": Phrase("albumin", "higher albumin"),
    "Prothrombin time (s)": Phrase("prothrombin time", "a longer prothrombin time"),
    "Urine copper (µg/day)": Phrase("urine copper", "more copper in the urine"),
}
LEVELS = {
    "Oedema": {"none": "absent", "despite diuretics": "present despite diuretics"},
    "Tumour size (mm)": {"<=20": "20 mm or less", "20-50": "20 to 50 mm", ">50": "over 50 mm"},
    "Sex (1 male, 2 female)": {"1": "male", "2": "female"},
}
