"""hsegHMM and MixHMM, as their papers give them."""
