"""What a run did and what the checkout holds, cut down to what may be learned from."""
