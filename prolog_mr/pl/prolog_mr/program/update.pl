:- module(prolog_mr_update,
          [ part_version/2,             % +Part, -Version
            part_update/5,              % +Part, +Mode, +State0, -Image, -State
            predicate_ends/2            % +Predicate, -Ends
          ]).
:- use_module(library(lists), [member/2]).
:- autoload(library(solution_sequences), [limit/2, offset/2]).
:- use_module(image).
:- use_module(reach, [predicate_version/2]).
:- use_module('../base/ownership', [system_key/1]).
:- use_module('../base/wire', [can_travel/1]).

/** <module> The least that brings one part of the program up to date

Besides the parts of image.pl there are `directory`, shared(flags) and
shared(records). Besides its images there are abolish(Predicate), and
extend(Predicate, Before, After) for clauses added at either end.
*/

%!  part_version(+Part, -Version) is det.
%
%   A small part is its own version.

part_version(predicate(Predicate), Version) =>
    predicate_version(Predicate, Version).
part_version(library(_), Version) =>
    Version = loaded.
part_version(Part, Version) =>
    small_image(Part, Version).

small_image(directory, Image) =>
    working_directory(Directory, Directory),
    Image = directory(Directory).
small_image(shared(flags), Image) =>
    findall(Key-Value, ( current_flag(Key), \+ system_key(Key), get_flag(Key, Value) ), Flags),
    Image = flags(Flags).
small_image(shared(records), Image) =>
    findall(Key-Value,
            ( current_key(Key), \+ system_key(Key), recorded(Key, Value), can_travel(Value) ),
            Records),
    Image = records(Records).
small_image(Part, Image) =>
    part_image(Part, Image).

%!  part_update(+Part, +Mode, +State0, -Image, -State) is det.
%
%   Image takes a target from State0 to State (see shipping.pl). Unless
%   Mode is `whole`, State may be `stub`: with `if_possible` for clauses that
%   cannot travel, and with `if_small` for a large table too.
%
%   @error cannot_travel(predicate(Predicate))

part_update(predicate(Predicate), Mode, State0, Image, State) =>
    snapshot(predicate_update(Predicate, Mode, State0, Image0, State1)),
    (   ( State1 == stub ; can_travel(Image0) )
    ->  Image = Image0,
        State = State1
    ;   Mode \== whole
    ->  State = stub
    ;   throw(error(cannot_travel(predicate(Predicate)), _))
    ).
part_update(Part, _, _, Image, State) =>
    small_image(Part, Image),
    State = copy(none).

predicate_update(Predicate, Mode, State0, Image, State) :-
    (   predicate_version(Predicate, undefined)
    ->  Image = abolish(Predicate),
        State = copy(none)
    ;   State0 = copy(Ends0),
        extension(Predicate, Ends0, Image)
    ->  predicate_ends(Predicate, Ends),
        State = copy(Ends)
    ;   Mode == if_small,
        large_table(Predicate, _, _)
    ->  State = stub
    ;   part_image(predicate(Predicate), Image),
        predicate_ends(Predicate, Ends),
        State = copy(Ends)
    ).

large_table(Module:Name/Arity, Module:Head, Count) :-
    functor(Head, Name, Arity),
    predicate_property(Module:Head, number_of_clauses(Count)),
    Count > 1000,
    \+ ( member(Property, [thread_local, multifile, tabled, volatile, transparent]),
         predicate_property(Module:Head, Property)
       ).

%!  predicate_ends(+Predicate, -Ends) is det.
%
%   Ends is ends(First, Last, Count, Loads) for a large dynamic table,
%   else `none`. Clauses can be added only at the ends. So while First and Last
%   are as far apart as they were, nothing between them has changed.

predicate_ends(Predicate, Ends) :-
    (   large_table(Predicate, Head, Count),
        predicate_property(Head, dynamic),
        nth_clause(Head, 1, First),
        nth_clause(Head, Count, Last)
    ->  Ends = ends(First, Last, Count, Loads),
        load_count(Head, Loads)
    ;   Ends = none
    ).

% Reloading a file can replace clauses anywhere.
load_count(Head, Loads) :-
    findall(Count,
            ( source_file(Head, File), source_file_property(File, load_count(Count)) ),
            Loads).

extension(Predicate, ends(First, Last, Count, Loads), extend(Predicate, Before, After)) :-
    large_table(Predicate, Head, Total),
    load_count(Head, Loads),
    \+ clause_property(First, erased),
    \+ clause_property(Last, erased),
    nth_clause(_, From, First),
    nth_clause(_, To, Last),
    To - From + 1 =:= Count,
    Preceding is From - 1,
    clauses_between(Head, 1, Preceding, Before),
    Following is To + 1,
    clauses_between(Head, Following, Total, After).

% nth_clause/3 starts from the first clause each time, but does so quickly.
clauses_between(Head, From, To, Clauses) :-
    Count is To - From + 1,
    (   Count =< 32
    ->  findall(Clause,
                (   between(From, To, Index),
                    nth_clause(Head, Index, Reference),
                    reference_clause(Head, Reference, Clause)
                ),
                Clauses)
    ;   Skip is From - 1,
        findall(Clause, limit(Count, offset(Skip, predicate_clause(Head, Clause))), Clauses)
    ).
