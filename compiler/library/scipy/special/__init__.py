"""`scipy.special`. Those that gain from vectors are written here, and a host routine has the rest."""
