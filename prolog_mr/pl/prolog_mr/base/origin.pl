:- module(prolog_mr_origin,
          [ catch_traced/3,             % :Goal, -Error, -Backtrace
            throw_from/2,               % +Error, +Origin
            forget_origin/0,
            error_origin/2              % +Error, -Origin
          ]).
:- use_module(ownership, [our_module/1]).

:- meta_predicate catch_traced(0, -, -).

/** <module> Where an error came from

An exception in a job reaches the caller as the same term. Its origin,

    origin(Item, Position, Rank, Communicator, Backtrace)

travels beside it, and is added when the term is printed. Item is
item(Term) or `none`. Backtrace lists `Predicate-Location`, innermost first.
*/

:- thread_local last_error/2.           % ErrorHash, Origin

%!  throw_from(+Error, +Origin) is erroneous.

throw_from(Error, Origin) :-
    forget_origin,
    (   error_hash(Error, Hash),
        acyclic_term(Origin)
    ->  copy_term_nat(Origin, Plain),
        assertz(last_error(Hash, Plain))
    ;   true
    ),
    throw(Error).

%!  forget_origin is det.
%
%   A new job begins, and a like error of its own must not get the old origin.

forget_origin :-
    retractall(last_error(_, _)).

%!  error_origin(+Error, -Origin) is semidet.
%
%   Error is the exception that this thread last got from a job.

error_origin(Error, Origin) :-
    last_error(Hash, Origin),
    error_hash(Error, Hash).

% The debugger rewrites the context of an error on its way up.
error_hash(Error, Hash) :-
    acyclic_term(Error),
    (   nonvar(Error),
        Error = error(Formal, _)
    ->  copy_term_nat(error(Formal), Essence)
    ;   copy_term_nat(Error, Essence)
    ),
    variant_hash(Essence, Hash).

%!  catch_traced(:Goal, -Error, -Backtrace:list) is nondet.
%
%   Error stays unbound unless Goal raises one. Backtrace has the frames of the user's code.

catch_traced(Goal, Error, Backtrace) :-
    catch(Goal, Error, true),
    (   var(Error)
    ->  true
    ;   nb_current(prolog_mr_backtrace, Backtrace)
    ->  nb_delete(prolog_mr_backtrace)
    ;   Backtrace = []
    ).

:- multifile prolog:prolog_exception_hook/5.
:- dynamic prolog:prolog_exception_hook/5.

prolog:prolog_exception_hook(_, _, Frame, Catcher, _) :-
    integer(Catcher),
    prolog_frame_attribute(Catcher, predicate_indicator, Predicate),
    strip_module(Predicate, _, catch_traced/3),
    frames(Frame, 10, Backtrace),
    nb_setval(prolog_mr_backtrace, Backtrace),
    fail.

frames(Frame, Depth, Backtrace) :-
    prolog_frame_attribute(Frame, predicate_indicator, Predicate),
    (   Depth > 0,
        \+ ( Predicate = Module:_, our_module(Module) ),
        prolog_frame_attribute(Frame, parent, Parent)
    ->  Left is Depth - 1,
        frame_location(Frame, Location),
        Backtrace = [Predicate-Location|Rest],
        frames(Parent, Left, Rest)
    ;   Backtrace = []
    ).

frame_location(Frame, Location) :-
    (   prolog_frame_attribute(Frame, clause, Clause),
        clause_property(Clause, file(File)),
        clause_property(Clause, line_count(Line))
    ->  Location = File:Line
    ;   Location = unknown
    ).
