def test_atoms_survive_a_collection_that_starts_while_they_are_read(swipl):
    """The string leaves bytes on the stack that look like the header of a very long string."""
    program = r"""
        :- use_module(library(prolog_mr/base/wire)).
        packed(I, Bytes) :-
            findall(Word, ( between(1, 3000, J), format(atom(Word), 'a~d_~d', [I, J]) ), Words),
            pack(f(Words, x, y), Bytes).
        check(I, Bytes, Litter) :-
            \+ \+ string_concat(Litter, x, _),
            unpack(Bytes, Term),
            sleep(0.001),
            Term = f(Words, _, _),
            format(string(Prefix), 'a~d_', [I]),
            forall(member(Word, Words), sub_atom(Word, 0, _, _, Prefix)).
        main :-
            findall(I-Bytes, ( between(1, 150, I), packed(I, Bytes) ), All),
            format(string(Litter), "~*c", [200000, 0x16]),
            garbage_collect, garbage_collect_atoms, set_prolog_flag(agc_margin, 500),
            forall(( between(1, 2, _), member(I-Bytes, All) ), check(I, Bytes, Litter)),
            write(intact)."""
    assert swipl(program) == "intact"
