:- module(prolog_mr_example_files,
          [ read_examples/5,            % +File, +Module, +Type, +Count0, -Count
            add_example/5               % +Module, +Type, +Example, +Count0, -Count
          ]).
:- use_module(source, [must_be_example/2, open_text/2]).

:- set_prolog_flag(optimise, true).

/** <module> Reading examples into a problem's module
*/

%!  read_examples(+File, +Module, +Type, +Count0, -Count) is det.
%
%   Add the terms of File as example(N, Type, Term), numbered from Count0+1.

read_examples(File, Module, Type, Count0, Count) :-
    setup_call_cleanup(
        open_text(File, Stream),
        assert_examples(Stream, [module(Module)], File, Module:Type, _, -1, Count0, Count),
        close(Stream)).

%   An example of the same predicate as the one before needs no further look.

assert_examples(Stream, Options, File, Module:Type, Name, Arity, Count0, Count) :-
    read_term(Stream, Term, Options),
    (   compound(Term),
        compound_name_arity(Term, Name, Arity)
    ->  Count1 is Count0 + 1,
        assertz(Module:example(Count1, Type, Term)),
        assert_examples(Stream, Options, File, Module:Type, Name, Arity, Count1, Count)
    ;   Term == end_of_file
    ->  Count = Count0
    ;   must_be_example(Term, source(_, Stream, File, File)),
        add_example(Module, Type, Term, Count0, Count1),
        functor(Term, NewName, NewArity),
        assert_examples(Stream, Options, File, Module:Type, NewName, NewArity, Count1, Count)
    ).

%!  add_example(+Module, +Type, +Example, +Count0, -Count) is det.
%
%   Module also gets an '$example_of'(Type, Name/Arity) for each predicate.

add_example(Module, Type, Example, Count0, Count) :-
    Count is Count0 + 1,
    assertz(Module:example(Count, Type, Example)),
    functor(Example, Name, Arity),
    (   Module:'$example_of'(Type, Name/Arity)
    ->  true
    ;   assertz(Module:'$example_of'(Type, Name/Arity))
    ).
