:- use_module(library(plunit)).
:- use_module(library(prolog_mr/core/wire)).

words(Number, Words) :-
    findall(Word, ( between(1, 3000, N), format(atom(Word), 'w~d_~d', [Number, N]) ), Words).

% Text whose bytes look like the header of a very long string.
litter_stack :-
    \+ \+ format(string(_), "~*c", [200000, 0x16]).

:- begin_tests(wire).

test(atoms_survive_a_collection_that_starts_while_they_are_read) :-
    findall(Number-Bytes,
            ( between(1, 200, Number), words(Number, Words), pack(f(Words, x, y), Bytes) ),
            Packed),
    garbage_collect,
    garbage_collect_atoms,
    set_prolog_flag(agc_margin, 500),
    forall(( between(1, 5, _), member(Number-Bytes, Packed) ),
           (   litter_stack,
               unpack(Bytes, f(Words, _, _)),
               sleep(0.001),
               format(string(Prefix), 'w~d_', [Number]),
               forall(member(Word, Words), sub_atom(Word, 0, _, _, Prefix))
           )).

:- end_tests(wire).
