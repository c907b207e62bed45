"""From raw scores to decisions and error rates: arrays in, arrays out."""
