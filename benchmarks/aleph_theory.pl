/** <module> Print what a plain Aleph learns

    swipl aleph_theory.pl -- ALEPH_FILE STEM [NAME=VALUE]...

The first line of output is the number of clauses that Aleph built, and the
theory follows.
*/

:- initialization(main, main).

main([Aleph, Stem|Settings]) :-
    with_output_to(string(Trace),
                   ( load_files(user:Aleph, []),
                     call(read_all(Stem)),
                     forall(( member(Text, ['verbosity=0'|Settings]),
                              term_to_atom(Name=Value, Text)
                            ),
                            call(set(Name, Value))),
                     call(induce),
                     tmp_file_stream(text, File, Empty),
                     close(Empty),
                     ignore(write_rules(File))          % It fails if there are none.
                   )),
    (   atomic_list_concat([_, Tail], '[total clauses constructed] [', Trace)
    ->  split_string(Tail, "]", "", [Built|_])
    ;   Built = 0
    ),
    writeln(Built),
    read_file_to_terms(File, Theory, []),
    forall(member(Clause, Theory), portray_clause(Clause)).
