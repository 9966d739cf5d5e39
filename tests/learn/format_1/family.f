daughter(first, ann).
daughter(mary, ann).
daughter(eve, tom).
daughter('Зоя😀', eve).
daughter(last, ann).
daughter(last, tom).
