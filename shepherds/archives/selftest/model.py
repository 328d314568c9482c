from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def build():
    """An unfitted model. Seed whatever is random: the check fits it again."""
    return make_pipeline(StandardScaler(), LogisticRegression())
