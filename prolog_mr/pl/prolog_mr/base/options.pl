:- module(prolog_mr_options,
          [ check_options/2,            % +Interface, +Options
            option_names/2,             % +Interface, -Names
            within_limit/2              % +What, +Count
          ]).
:- autoload(library(error), [must_be/2]).
:- autoload(library(lists), [member/2]).

/** <module> Which options exist, and how much may be asked for

Every interface checks its options against this table as it is entered. Values are checked where
they are used, except against the limits, which must refuse before any memory is taken.
*/

% options(Interfaces, Names)
options([map, by_key, pipeline, explain, search], [communicator, time_limit, needs]).
options([map, by_key, pipeline, explain], [chunk_size, item_time_limit, partial, checkpoint]).
options([map, pipeline, explain], [on_failure]).
options([by_key, pipeline, explain], [reducers, threshold, memory_limit]).
options([by_key], [partitioner, output]).
options([pipeline, explain], [optimise, history, cache_limit, seed]).
options([explain], [run, html, text]).
options([learn, cross_validate, grid], [communicator, checkpoint, strategy, time_limit]).
options([learn], [report, interrupted, seeds]).
options([cross_validate, grid], [seed]).
options([grid], [folds]).
options([predict], [background]).
options([table, csv], [columns, types, nulls, decimal, encoding, functor]).
options([table, csv], [header, separator, skip_lines, match_arity, ignore_quotes, strip, convert]).
options([table], [format]).
options([init_interface], [processes, hosts, workers]).

% limit(What, Most, Wording)
limit(workers, 1024, 'workers in one process').
limit(processes, 512, 'processes started on one host').
limit(reducers, 10_000, reducers).
limit(rounds, 10_000, 'rounds of iterate, with loops in loops multiplied').

%!  within_limit(+What:atom, +Count:integer) is det.
%
%   @error limit_exceeded(What, Count, Most)

within_limit(What, Count) :-
    limit(What, Most, _),
    (   Count =< Most
    ->  true
    ;   throw(error(limit_exceeded(What, Count, Most), _))
    ).

:- multifile prolog:error_message//1.

prolog:error_message(limit_exceeded(What, Count, Most)) -->
    { limit(What, _, Wording) },
    [ 'The limit is ~D ~w, and this asks for ~D'-[Most, Wording, Count] ].

%!  option_names(+Interface:atom, -Names:list(atom)) is det.

option_names(Interface, Names) :-
    findall(Name, ( has_options(Interface, Group), member(Name, Group) ), Unordered),
    sort(Unordered, Names).

has_options(Interface, Names) :-
    options(Interfaces, Names),
    memberchk(Interface, Interfaces).

%!  check_options(+Interface:atom, +Options:list) is det.
%
%   @error domain_error(option_of(Interface), Option) for one that it does not have.

check_options(_, Options), Options == [] =>
    true.
check_options(Interface, [Option|Options]) =>
    (   option_name(Option, Name),
        has_options(Interface, Names),
        memberchk(Name, Names)
    ->  option_within_limit(Option),
        check_options(Interface, Options)
    ;   must_be(nonvar, Option),
        option_names(Interface, Known),
        atomic_list_concat(Known, ', ', List),
        atom_concat('its options are ', List, Hint),
        throw(error(domain_error(option_of(Interface), Option), context(_, Hint)))
    ).
check_options(_, Options) =>
    must_be(list, Options).

option_within_limit(Name = Value) => Option =.. [Name, Value], option_within_limit(Option).
option_within_limit(workers(Count)), integer(Count) => within_limit(workers, Count).
option_within_limit(reducers(Count)), integer(Count) => within_limit(reducers, Count).
option_within_limit(reducers(Ranks)), is_list(Ranks) =>
    length(Ranks, Count),
    within_limit(reducers, Count).
option_within_limit(_) => true.

option_name(Given = _, Name) => atom(Given), Name = Given.
option_name(Option, Name) => compound(Option), compound_name_arity(Option, Name, 1).
