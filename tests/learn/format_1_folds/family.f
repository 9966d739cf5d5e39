daughter(stranger, ann).
daughter(mary, ann).
daughter(eve, tom).
daughter(zoë, eve).
