:- module(prolog_mr_coverage_engine,
          [ new_engine/4,               % +Module, +Examples, +Options, -Engine
            free_engine/1,              % +Engine
            refresh_engine/1,           % +Engine
            engine_needs/2,             % +Engine, -Needs
            example_set/3,              % +Engine, +Type, -All
            clause_cover/7,             % +Engine, +Type, +Head, +Literals, +Candidates, +Max, -Set
            not_covered/5,              % +Engine, +Type, +Head-Literals, +Candidates, -Left
            refined_cover/7,            % +Engine, +Type, +Head, +Literals, +Candidates, +Max, -Set
            pure_cover/7                % +Engine, +Type, +Head, +Literals, +Candidates, +Max, -Out
          ]).
:- use_module(library(apply), [maplist/3]).
:- autoload(library(debug), [debug/3]).
:- use_module(library(error), [must_be/2]).
:- use_module(library(lists), [append/3]).
:- use_module(library(option), [option/2, option/3]).
:- use_module(changes, [notice_changes/1, unwatch/1]).
:- use_module(compile, [shallow/3]).
:- use_module(examples, [all_examples/4, ground_examples/2]).
:- use_module(fields, [make_engine/2]).
:- use_module(filters, [drop_copies/1]).
:- use_module(memo, [current_memo/2, engine_memo/2, drop_memo/1, memo_add/4, new_part/3,
                     part_state/5]).
:- use_module(plain, [plain_cover/7]).
:- use_module(prover, [part_cover/8]).
:- use_module(split, [general_head/3, split_clause/5]).
:- reexport(compile, [lone_goal/3]).
:- reexport(fields, except([make_engine/2])).
:- set_prolog_flag(optimise, true).

/** <module> The coverage engine

Which examples does a clause cover? The answer is always that of plain.pl: one
depth-bounded proof of the body for each example. The engine gets there with far
fewer proofs, wherever it can tell from the program that this changes nothing:

  1. A clause is split into independent parts (split.pl). The list of them, its
     _plan_, is remembered for every variant of the clause.
  2. No example is tried on a part twice (prover.pl), and no proof reaches the
     same state again and again (join.pl).
  3. Examples that look the same to a part share one proof (examples.pl).
  4. Many costly proofs are spread over the workers (spread.pl).

Sets of examples are bitsets (bitset.pl). An engine's fields are in fields.pl.
*/

%!  new_engine(+Module, +Examples, +Options, -Engine) is det.
%
%   Engine proves clauses against the background in Module. Examples is M:Name,
%   where the facts M:Name(N, Type, Atom) say that Atom is example N of Type.
%
%     - depth(+Depth)
%       Goals deeper than this fail. The default is 10.
%     - parallel(+JobOptions)
%       Spread costly proofs over the workers, with these map_reduce/5 options.

new_engine(Module, Examples, Options, Engine) :-
    option(depth(Depth), Options, 10),
    must_be(nonneg, Depth),
    (   option(parallel(JobOptions), Options)
    ->  Workers = parallel(JobOptions)
    ;   Workers = sequential
    ),
    current_prolog_flag(pid, Process),
    flag(prolog_mr_engines, Count, Count + 1),
    Key is Count << 23 + Process,
    make_engine([key(Key), module(Module), examples(Examples), depth(Depth), workers(Workers)],
                Engine).

%!  free_engine(+Engine) is det.
%
%   Release what Engine holds in this process. It stays usable.

free_engine(Engine) :-
    engine_key(Engine, Key),
    unwatch(Key),
    drop_memo(Key),
    drop_copies(Key).

%!  refresh_engine(+Engine) is det.
%
%   Take note of background files that were loaded again. The engine sees an
%   assert or a retract by itself.

refresh_engine(Engine) :-
    engine_key(Engine, Key),
    notice_changes(Key).

%!  engine_needs(+Engine, -Needs:list) is det.
%
%   Needs is the value of the job option needs/1 that sends the background
%   module and the examples to other processes.

engine_needs(Engine, [module(Module), Home:Example]) :-
    engine_module(Engine, Module),
    engine_examples(Engine, Home:Name),
    functor(Example, Name, 3).

%!  example_set(+Engine, +Type, -All:nonneg) is det.

example_set(Engine, Type, All) :-
    engine_key(Engine, Key),
    engine_memo(Key, Memo),
    all_examples(Engine, Memo, Type, All).

%!  clause_cover(+Engine, +Type, +Head, +Literals:list, +Candidates:nonneg,
%!               +Max, -Covered:nonneg) is semidet.
%
%   Covered are the Candidates of Type that the clause covers. Fails, as soon as
%   that is certain, if they are more than Max, which is an integer or `inf`.
%
%   @error error(Formal, proving(Clause, Example, Context)) for the first
%   example whose proof raises error(Formal, Context).

clause_cover(Engine, Type, Head, Literals, Candidates, Max, Covered) :-
    pure_cover(Engine, Type, Head, Literals, Candidates, Max, Outcome),
    settled(Outcome, Engine, Type, Head, Literals, Candidates, Max, Covered).

%!  not_covered(+Engine, +Type, +Clause:pair, +Candidates:nonneg, -Left:nonneg) is det.
%
%   Left are the Candidates that the clause Head-Literals does not cover.

not_covered(Engine, Type, Head-Literals, Candidates, Left) :-
    clause_cover(Engine, Type, Head, Literals, Candidates, inf, Covered),
    Left is Candidates /\ \Covered.

%!  refined_cover(+Engine, +Type, +Head, +Literals:list, +Candidates:nonneg,
%!                +Max, -Covered:nonneg) is semidet.
%
%   As clause_cover/7, for a clause that is one part and is not worth splitting.
%   Head matches all the Candidates, which are ground. It may fail on examples that
%   are known to be too many, where an earlier one would have raised an error.

refined_cover(Engine, Type, Head, Literals, Candidates, Max, Covered) :-
    engine_key(Engine, Key),
    (   current_memo(Key, Memo),
        trie_lookup(Memo, part(Head, Literals), Part),
        part_state(Part, Type, Untried, Known, _),
        (   Max \== inf,
            popcount(Candidates /\ Known) > Max
        ->  Answer = too_many
        ;   Candidates /\ Untried =:= 0
        )
    ->  Answer \== too_many,
        Covered is Candidates /\ Known
    ;   catch(refined_outcome(Engine, Type, Head, Literals, Candidates, Max, Outcome),
              error(Formal, Context),
              give_up(error(Formal, Context), Outcome)),
        settled(Outcome, Engine, Type, Head, Literals, Candidates, Max, Covered)
    ).

refined_outcome(Engine, Type, Head, Literals, Candidates, Max, Outcome) :-
    engine_key(Engine, Key),
    engine_memo(Key, Memo),
    (   engine_depth(Engine, Depth),
        Depth > 2
    ->  (   trie_lookup(Memo, part(Head, Literals), Part)
        ->  true
        ;   new_part(Memo, part(Head, Literals), Part)
        ),
        general_head(Head, General, Equations),
        append(Equations, Literals, Body),
        place(Literals, Place),
        (   part_cover(Engine, Memo, Part, source(Place, General, Body), Type, Candidates, Max,
                       Covered)
        ->  Outcome = covered(Covered)
        ;   Outcome = too_many
        )
    ;   Outcome = plain
    ).

settled(covered(Covered), _, _, _, _, _, _, Covered).
settled(plain, Engine, Type, Head, Literals, Candidates, Max, Covered) :-
    plain_cover(Engine, Type, Head, Literals, Candidates, Max, Covered).

%!  pure_cover(+Engine, +Type, +Head, +Literals:list, +Candidates:nonneg,
%!             +Max, -Outcome) is det.
%
%   As clause_cover/7, for a caller with a plain prover of its own. Outcome is
%   covered(Set), `too_many`, or `plain` if only a plain proof will do. Nothing
%   that a program could observe has happened by then.

pure_cover(Engine, Type, Head, Literals, Candidates, Max, Outcome) :-
    catch(planned_outcome(Engine, Type, Head, Literals, Candidates, Max, Outcome),
          error(Formal, Context),
          give_up(error(Formal, Context), Outcome)).

planned_outcome(Engine, Type, Head, Literals, Candidates, Max, Outcome) :-
    engine_key(Engine, Key),
    engine_memo(Key, Memo),
    (   trie_lookup(Memo, plan(Head, Literals), Plan)
    ->  true
    ;   plan(Engine, Memo, Head, Literals, Plan),
        memo_add(Memo, plan(Head, Literals), Plan, _)
    ),
    (   Plan == plain
    ->  Outcome = plain
    ;   run_plan(Plan, Engine, Memo, Type, Candidates, Max, Covered)
    ->  Outcome = covered(Covered)
    ;   Outcome = too_many
    ).

%!  plan(+Engine, +Memo, +Head, +Literals, -Plan) is det.
%
%   Plan is `plain`, the number of a part, or Part-Plan.

plan(Engine, Memo, Head, Literals, Plan) :-
    (   engine_depth(Engine, Depth),
        Depth > 2,
        callable(Head),
        ground_examples(Engine, Memo),
        split_clause(Engine, Memo, Head, Literals, Parts)
    ->  (   shallow(Literals, Engine, Memo)     % Then one literal is the same part anywhere.
        ->  Place = shallow
        ;   place(Literals, Place)
        ),
        maplist(numbered_part(Memo, Place), Parts, [First|Rest]),
        chain(Rest, First, Plan)
    ;   Plan = plain
    ).

place([_, _|_], Place) => Place = joined.
place(_, Place) => Place = alone.

% The source is stored before a plan can name the part.
numbered_part(Memo, Place, Head-Literals, Part) :-
    Source = source(Place, Head, Literals),
    (   (   Place == shallow
        ;   place(Literals, Place)
        )
    ->  Name = part(Head, Literals)     % as refined_cover/7 knows it
    ;   Name = Source
    ),
    (   trie_lookup(Memo, Name, Part),
        trie_lookup(Memo, source(Part), _)
    ->  true
    ;   new_part(Memo, Name, Part),
        memo_add(Memo, source(Part), Source, _)
    ).

chain([], Part, Part).
chain([Next|Parts], Part, Part-Plan) :-
    chain(Parts, Next, Plan).

run_plan(Plan, Engine, Memo, Type, Candidates, Max, Covered) :-
    (   Plan = Part-Rest
    ->  part_cover(Engine, Memo, Part, _, Type, Candidates, inf, Left),
        run_plan(Rest, Engine, Memo, Type, Left, Max, Covered)
    ;   part_cover(Engine, Memo, Plan, _, Type, Candidates, Max, Covered)
    ).

:- set_prolog_flag(optimise, false).            % It would remove debug/3.

% Whatever the error, a plain proof raises it too if it is the program's.
give_up(Error, plain) :-
    debug(prolog_mr(engine), 'Proving plainly after ~p', [Error]).
