"""Files as Kaldi and its users write them. Bad input is refused here, where it enters."""
