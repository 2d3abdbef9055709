from hmmlearn.hmm import CategoricalHMM


def in_hmmlearn(model, **options):
    oracle = CategoricalHMM(
        model.states, n_features=model.emission.shape[1], init_params="", **options
    )
    oracle.startprob_, oracle.transmat_ = model.initial, model.transition
    oracle.emissionprob_ = model.emission
    return oracle
