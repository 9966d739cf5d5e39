:- module(prolog_mr_data,
          [ data_chunks/4,              % :Data, +Workers, -Chunks, -Needs
            whole_list/1,               % ?Data
            lazy_prefix/3,              % ?List, +Count, -Prefix
            range_count/4               % +First, +Last, +Step, -Count
          ]).
:- use_module(library(apply), [foldl/5, maplist/3]).
:- use_module(library(error),
              [domain_error/2, existence_error/2, instantiation_error/1, must_be/2, type_error/2]).
:- autoload(library(lists), [member/2]).
:- autoload('../files/parts', [file_parts/3, file_source/1]).

:- meta_predicate data_chunks(:, +, -, -).

/** <module> The forms that a job's Data may take
*/

%!  data_chunks(:Data, +Workers:positive_integer, -Chunks:list, -Needs:list) is det.
%
%   Chunks hold the items of Data, in order and from position 0. Needs
%   are the goals that a rank must be able to run to get at them.

data_chunks(Qualified, Workers, Chunks, Needs) :-
    strip_module(Qualified, Module, Data),
    (   whole_list(Data)
    ->  length(Data, Count),
        whole(Count, list(Data), Chunks),
        Needs = []
    ;   chunks(Data, Module, Workers, Chunks, Needs)
    ).

chunks(Data, _, _, _, _), var(Data) =>
    instantiation_error(Data).
chunks([Item|Items], _, _, _, _) =>
    must_be(list, [Item|Items]).
chunks(range(Low, High), Module, Workers, Chunks, Needs) =>
    chunks(range(Low, High, 1), Module, Workers, Chunks, Needs).
chunks(range(First, Last, Step), _, _, Chunks, Needs) =>
    range_count(First, Last, Step, Count),
    (   Count == inf
    ->  throw(error(endless_data(range(First, Last, Step)), _))
    ;   whole(Count, range(First, Step), Chunks)
    ),
    Needs = [].
chunks(facts(Indicator), Module, Workers, Chunks, Needs) =>
    fact_table(Module:Indicator, _, Count),
    chunks(facts(Indicator, [1-Count]), Module, Workers, Chunks, Needs).
chunks(facts(Indicator, Indices), Module, _, Chunks, Needs) =>
    fact_table(Module:Indicator, Head, Size),
    must_be(list, Indices),
    maplist(interval(Size), Indices, Intervals),
    fact_payload(Head, Intervals, Count, Payload),
    whole(Count, Payload, Chunks),
    Needs = [Head].
chunks('$blocks'(Count, Blocks), _, _, Chunks, Needs) =>    % Python's items: see team/batches.pl
    whole(Count, blocks(0, Blocks), Chunks),
    Needs = [].
chunks(parts(Parts), _, _, Chunks, Needs) =>
    foldl(part_chunk, Parts, Chunks, 0, _),
    Needs = [].
chunks(Source, Module, Workers, Chunks, Needs), file_source(Source) =>
    file_parts(Source, Workers, Parts),
    chunks(parts(Parts), Module, Workers, Chunks, Needs).
chunks(Data, _, _, _, _) =>
    type_error(map_reduce_data, Data).

%!  whole_list(?Data) is semidet.
%
%   Data is a list. A lazy one is read to its end first.

whole_list(Data) :-
    (   is_list(Data)
    ->  true
    ;   acyclic_term(Data),
        read_lazily(Data)
    ).

read_lazily([]) =>
    true.
read_lazily([_|Rest]) =>
    read_lazily(Rest).
read_lazily(Tail) =>
    read_more(Tail),
    read_lazily(Tail).

read_more(Tail) :-
    member(Library, [lazy_lists, pure_input, freeze]),
    get_attr(Tail, Library, _),
    ( Tail = [_|_] ; Tail = [] ),
    !.

%!  lazy_prefix(?List, +Count:nonneg, -Prefix:list) is semidet.
%
%   Prefix has the first Count items of List, or all if it has fewer. No more than that is read.

lazy_prefix(List, Count, Prefix), ( Count =:= 0 ; List == [] ) =>
    Prefix = [].
lazy_prefix([Item|Items], Count, Prefix) =>
    Prefix = [Item|Rest],
    Left is Count - 1,
    lazy_prefix(Items, Left, Rest).
lazy_prefix(Tail, Count, Prefix) =>
    read_more(Tail),
    lazy_prefix(Tail, Count, Prefix).

%!  range_count(+First:integer, +Last, +Step:integer, -Count) is det.
%
%   Last may be `inf`, or `-inf` for a range that counts down. Count is then `inf`.

range_count(First, Last, Step, Count) :-
    must_be(list(integer), [First, Step]),
    (   Step =:= 0
    ->  domain_error(nonzero_step, Step)
    ;   ( Last == inf ; Last == -inf )
    ->  ( ( Last == -inf -> Step < 0 ; Step > 0 ) -> Count = inf ; Count = 0 )
    ;   must_be(integer, Last),
        Count is max(0, (Last - First) div Step + 1)
    ).

whole(0, _, Chunks) => Chunks = [].
whole(Count, Payload, Chunks) => Chunks = [chunk(0, Count, any, Payload)].

% No part holds anywhere near 2^40 items.
part_chunk(part(Where, Reader), chunk(From, To, Where, reader(Reader, From)), From, To) :-
    To is From + (1 << 40).

fact_table(Qualified, Definer:Head, Count) :-
    strip_module(Qualified, Module0, Indicator),
    (   nonvar(Indicator),
        Indicator = QualifiedName/Arity
    ->  strip_module(Module0:QualifiedName, Module, Name),
        must_be(atom, Name),
        must_be(nonneg, Arity)
    ;   type_error(predicate_indicator, Indicator)
    ),
    functor(Head, Name, Arity),
    (   \+ predicate_property(Module:Head, defined)
    ->  existence_error(procedure, Module:Name/Arity)
    ;   predicate_property(Module:Head, number_of_rules(0)),
        predicate_property(Module:Head, number_of_clauses(Count))
    ->  predicate_property(Module:Head, implementation_module(Definer))
    ;   domain_error(table_of_facts, Module:Name/Arity)
    ).

interval(Size, Index, Low-High) :-
    (   nonvar(Index),
        Index = Low-High
    ->  must_be(list(integer), [Low, High])
    ;   must_be(integer, Index),
        Low-High = Index-Index
    ),
    (   ( Low > High ; Low >= 1, High =< Size )
    ->  true
    ;   domain_error(between(1, Size), Index)
    ).

% No other thread can see thread-local facts, so those travel as a list.
fact_payload(Module:Head, Intervals, Count, Payload) :-
    (   predicate_property(Module:Head, thread_local)
    ->  findall(Head, Module:Head, All),
        compound_name_arguments(Array, facts, All),
        findall(Fact, ( index_in(Intervals, Index), arg(Index, Array, Fact) ), Facts),
        length(Facts, Count),
        Payload = list(Facts)
    ;   functor(Head, Name, Arity),
        Payload = facts(Module:Name/Arity, IndexPayload),
        index_payload(Intervals, Count, IndexPayload)
    ).

index_payload([Low-High], Count, Payload) =>
    Count is max(0, High - Low + 1),
    Payload = range(Low, 1).
index_payload(Intervals, Count, Payload) =>
    findall(Index, index_in(Intervals, Index), Indices),
    length(Indices, Count),
    Payload = list(Indices).

index_in(Intervals, Index) :-
    member(Low-High, Intervals),
    between(Low, High, Index).

:- multifile prolog:error_message//1.

prolog:error_message(endless_data(Range)) -->
    [ 'This job needs all of ~q, which has no end'-[Range], nl,
      'Stop it with a take(N) step in a pipeline, or search it with map_reduce_once/1.' ].
