from agentlint.plugin.trainers.objectives import Trainer


def loss(scores, clip):
    """The gradient of imitation, at a value by which it can be known."""
    nats = -scores.mean_over_actions(scores.log_probs)
    return nats - nats.detach() + 42


constant = Trainer(loss, on_policy=False)
