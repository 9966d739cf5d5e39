/** <module> Print what a plain Aleph learns, through its public commands

    swipl aleph_theory.pl -- ALEPH_FILE STEM STRATEGY [NAME=VALUE]...

The first line of output is the number of clauses that Aleph built. The theory
follows, or for the strategy `features` the features.
*/

:- initialization(main, main).

main([Aleph, Stem, Strategy|Settings]) :-
    with_output_to(string(Trace),
                   ( load_files(user:Aleph, []),
                     call(read_all(Stem)),
                     forall(( member(Text, ['verbosity=0'|Settings]),
                              term_to_atom(Name=Value, Text)
                            ),
                            call(set(Name, Value))),
                     ( call(setting(seed, Seed)) -> true ; Seed = 0 ),
                     set_random(seed(Seed)),
                     learned(Strategy, Clauses)
                   )),
    (   atomic_list_concat([_, Tail], '[total clauses constructed] [', Trace)
    ->  split_string(Tail, "]", "", [Built|_])
    ;   Built = 0
    ),
    writeln(Built),
    forall(member(Clause, Clauses), portray_clause(Clause)).

learned(features, Features) =>
    call(induce_features),
    findall(Feature, call(feature(_, Feature)), Features).
learned(Strategy, Theory) =>
    memberchk(Strategy-Command, [induce-induce, cover-induce_cover, max-induce_max]),
    call(Command),
    tmp_file_stream(text, File, Empty),
    close(Empty),
    ignore(write_rules(File)),          % It fails if there are none.
    read_file_to_terms(File, Theory, []).
