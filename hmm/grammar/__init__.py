"""Events to actions and situations. No other part of `hmm` knows the simulator."""
