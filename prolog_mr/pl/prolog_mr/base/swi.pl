:- module(prolog_mr_swi,
          [ predicate_attribute/3,      % +Head, +Attribute, ?Value
            set_predicate_attribute/3,  % +Head, +Attribute, +Value
            module_predicate/1,         % +Head
            predicate_wrappers/2,       % +Head, -Wrappers
            users_wrapper/3,            % +Head, -Name, -Reference
            refresh_table_wrappers/1,   % +Head
            table_declaration/2,        % +Head, -Table
            declare_table/2,            % +Head, +Table
            table_update/2,             % +Head, -Clause
            compiled_clause/4,          % ?Head, -Body, +Reference, -Slots
            optimised_clause/1,         % +Reference
            bookkeeping_name/1,         % +Name
            local_operator/2,           % +Module, -Operator
            writable_flag/1,            % ?Flag
            in_source_module/2,         % +Module, :Goal
            in_autoloader/0,
            proper_length/2,            % @List, -Length
            term_cells/2,               % @Term, -Cells
            cycles_apart/3,             % +Term, -Skeleton, -Cycles
            record_cells/2,             % +Bytes, -Cells
            seed_random/1,              % +Seed
            throw_past_depth_limit/1,   % +Error
            push_findall_bag/1,         % +Term
            pop_findall_bag/1           % -Terms
          ]).
:- autoload(library(lists), [member/2, reverse/2]).
:- set_prolog_flag(optimise, true).

:- meta_predicate in_source_module(+, 0).

/** <module> What we need of SWI-Prolog's internals

Nothing here is public in SWI-Prolog, so each predicate says why no public one will do, and
tests/core/swi.plt tries it. Every Head is `Module:Term`.
*/

% Our dynamic predicates coordinate threads. A thread inside snapshot/1 or transaction/1 must
% see the others' changes to them, and the others must see its own.
:- multifile system:term_expansion/2.
:- discontiguous system:term_expansion/2.
:- dynamic system:term_expansion/2.

system:term_expansion((:- dynamic(Predicates)),
                      [(:- dynamic(Predicates)), (:- '$notransact'(Predicates))]) :-
    Predicates \= _:_,
    loading_ours(_).

loading_ours(Module) :-
    prolog_load_context(module, Module),
    named_as_ours(Module).

named_as_ours(Module) :-
    sub_atom(Module, 0, _, _, prolog_mr).

% Module `user` may have its own succ/2, flag/3 or rule/3. Like SWI-Prolog's libraries, our modules
% must not inherit those. Some have begun to load by now.
system:term_expansion((:- module(Module, Exports)),
                      [(:- module(Module, Exports)), (:- set_module(base(system)))]) :-
    atom(Module),
    named_as_ours(Module).

:- forall(( current_module(Module), named_as_ours(Module) ), set_module(Module:base(system))).

% Version 9 puts off the removal of such a clause until the transaction commits. An engine is
% outside every transaction, so there it does not.
:- if(( current_prolog_flag(version, Version), Version < 100000 )).

:- public remove_now/1.

remove_now(Module:Removal) :-
    arg(1, Removal, Subject),
    (   (   blob(Subject, clause)
        ->  clause_property(Subject, predicate(Owner:Name/Arity)),
            functor(Head, Name, Arity)
        ;   strip_module(Module:Subject, Owner, Head),
            callable(Head)
        ),
        predicate_attribute(Owner:Head, (dynamic), 1),
        predicate_attribute(Owner:Head, transact, 0)
    ->  setup_call_cleanup(engine_create(Removal, Module:Removal, Engine),
                           engine_answer(Engine, Removal),
                           engine_destroy(Engine))
    ;   call(Module:Removal)
    ).

engine_answer(Engine, Answer) :-
    (   Answer = retract(_)
    ->  engine_next(Engine, Next),
        ( Answer = Next ; engine_answer(Engine, Answer) )
    ;   engine_next(Engine, Answer)
    ).

:- multifile system:goal_expansion/2.
:- dynamic system:goal_expansion/2.

system:goal_expansion(Removal, (   current_transaction(_)
                               ->  prolog_mr_swi:remove_now(Module:Removal)
                               ;   Removal
                               )) :-
    compound(Removal),
    compound_name_arity(Removal, Name, 1),
    memberchk(Name, [retract, retractall, erase]),
    loading_ours(Module),
    Module \== prolog_mr_swi.

:- endif.

% Every run loads these libraries, and the autoloader would read their headers again for each
% predicate of each module.
system:term_expansion((:- autoload(library(Name), Imports)),
                      (:- use_module(library(Name), Imports))) :-
    memberchk(Name, [apply, error, lists, option, pairs]),
    loading_ours(_).

% The autoloader names a file with its extension, and so would compile it beside its `.qlf` file.
:- multifile user:prolog_load_file/2.
:- dynamic user:prolog_load_file/2.

user:prolog_load_file(Module:File, Options) :-
    named_as_ours(Module),
    atom(File),
    atom_concat(Base, '.pl', File),
    file_name_extension(Base, qlf, Compiled),
    exists_file(Compiled),
    in_autoloader,
    load_files(Module:Base, Options).

% Our files import each other hundreds of times. The general search for each would take a
% quarter of the time to load them, and so would noting who imports a file that is loaded.
user:prolog_load_file(Module:Spec, Options) :-
    memberchk(if(not_loaded), Options),
    loading_ours(Module),
    imported_file(Spec, File),
    (   '$current_module'(_, File)
    ->  '$mt_load_file'(Spec, File, Module, [register(false)|Options])
    ;   '$mt_load_file'(Spec, File, Module, Options)
    ).

imported_file(Spec, File) :-
    (   atom(Spec)
    ->  \+ is_absolute_file_name(Spec),
        source_location(Importer, _),
        file_directory_name(Importer, Directory),
        atomic_list_concat([Directory, /, Spec, '.pl'], Path),
        '$absolute_file_name'(Path, File),
        exists_file(File)
    ;   once('$resolved_source_path_db'(Spec, _, File)),
        source_file(File)
    ).

%!  predicate_attribute(+Head, +Attribute:atom, ?Value) is semidet.
%!  set_predicate_attribute(+Head, +Attribute:atom, +Value) is det.
%!  module_predicate(+Head) is nondet.
%
%   predicate_property/2 and current_predicate/2 may autoload, follow imports, hide names that
%   start with `$`, and take ten times as long. A Boolean attribute reads as 0 or 1.

predicate_attribute(Head, Attribute, Value) :-
    '$get_predicate_attribute'(Head, Attribute, Value).

set_predicate_attribute(Head, Attribute, Value) :-
    '$set_predicate_attribute'(Head, Attribute, Value).

module_predicate(Head) :-
    '$c_current_predicate'(_, Head).

%!  predicate_wrappers(+Head, -Wrappers:list(pair)) is det.
%
%   Wrappers are `Name-ClauseReference`, outermost first. library(prolog_wrap) need not be loaded.

predicate_wrappers(Head, Wrappers) :-
    (   '$wrapped_predicate'(Head, Found)
    ->  Wrappers = Found
    ;   Wrappers = []
    ).

%!  users_wrapper(+Head, -Name:atom, -Reference) is nondet.
%
%   One of those that tabling has not put there, innermost first.

users_wrapper(Head, Name, Reference) :-
    predicate_wrappers(Head, Outermost),
    reverse(Outermost, Innermost),
    member(Name-Reference, Innermost),
    \+ memberchk(Name, [table, monotonic]).

%!  table_declaration(+Head, -Table) is semidet.
%!  declare_table(+Head, +Table) is det.
%!  table_update(+Head, -Clause) is nondet.
%!  refresh_table_wrappers(+Head) is det.
%
%   The argument of table/1 is not kept, only what it was expanded to. Table is
%   table(Options, Head-Variant, Moded, Updates), Updates being the clauses that aggregate answers.
%   Changes to a dynamic predicate reach tables once its wrappers have been refreshed.

table_declaration(Module:Head, table([mode=Mode|Options], Head-Variant, Moded, Updates)) :-
    predicate_attribute(Module:Head, tabled, 1),
    once(Module:'$tabled'(Head, Mode)),
    once(Module:'$table_mode'(Head, Variant, Modes)),
    (   Head == Variant
    ->  Moded = none
    ;   Moded = Modes
    ),
    findall(Name=Value,
            (   member(Name, [max_answers, subgoal_abstract, answer_abstract]),
                predicate_attribute(Module:Head, Name, Value)
            ),
            Options),
    findall(Clause, table_update(Module:Head, Clause), Updates).

table_update(Module:Head, (Update :- Body)) :-
    Update = '$table_update'(Head, _, _, _),
    current_predicate(Module:'$table_update'/4),
    clause(Module:Update, Body).

declare_table(Module:Head, table(Pairs, Head-Variant, Moded, Updates)) :-
    dict_create(Options, #, Pairs),
    memberchk(mode=Mode, Pairs),
    functor(Head, Name, Arity),
    table(Module:(Name/Arity as Mode)),
    (   Moded == none
    ->  '$wrap_tabled'(Module:Head, Options)
    ;   dynamic(Module:'$table_update'/4),
        retractall(Module:'$table_mode'(Head, _, _)),
        assertz(Module:'$table_mode'(Head, Variant, Moded)),
        retractall(Module:'$table_update'(Head, _, _, _)),
        forall(member(Update, Updates), assertz(Module:Update)),
        '$tabling':mode_check(Moded, Test),
        '$moded_wrap_tabled'(Module:Head, Options, Test, Module:Variant, Moded)
    ).

refresh_table_wrappers(Head) :-
    '$set_table_wrappers'(Head).

%!  compiled_clause(?Head, -Body, +Reference, -Slots:list) is det.
%
%   As clause/3, for `=>` rules too. Slots has `Number=Variable`; the first numbers are arguments.

compiled_clause(Head, Body, Reference, Slots) :-
    '$clause'(Head, Body, Reference, Slots).

%!  optimised_clause(+Reference) is semidet.
%
%   The clause has compiled arithmetic. Only its instructions remember the flag `optimise`.

optimised_clause(Reference) :-
    has_instruction(Reference, 0, a_enter).

has_instruction(Reference, Offset, Wanted) :-
    '$fetch_vm'(Reference, Offset, Next, Instruction),
    (   Instruction == Wanted
    ->  true
    ;   has_instruction(Reference, Next, Wanted)
    ).

%!  bookkeeping_name(+Name:atom) is semidet.
%
%   SWI-Prolog keeps predicates of this name in other people's modules.

bookkeeping_name(Name) :-
    sub_atom(Name, 0, _, _, $),
    member(Prefix, ['$table', '$wrap$', '$autoload', '$load_context', '$exported_op',
                    '$pldoc', '$mode', '$pred_option']),
    sub_atom(Name, 0, _, _, Prefix),
    !.

%!  local_operator(+Module:atom, -Operator) is nondet.
%
%   current_op/3 also gives those that Module inherits.

local_operator(Module, op(Priority, Type, Name)) :-
    '$local_op'(Priority, Type, Module:Name).

%!  writable_flag(?Flag:atom) is nondet.

writable_flag(Flag) :-
    '$current_prolog_flag'(Flag, _, _, write, _).

%!  in_source_module(+Module:atom, :Goal) is semidet.
%
%   Runs Goal once as if it were a directive in Module, for reading and expanding terms.

in_source_module(Module, Goal) :-
    setup_call_cleanup('$set_source_module'(Old, Module), once(Goal), '$set_source_module'(Old)).

%!  in_autoloader is semidet.

in_autoloader :-
    prolog_current_frame(Frame),
    prolog_frame_attribute(Frame, parent_goal, system:'$undefined_procedure'(_, _, _, _)).

%!  proper_length(@List, -Length:nonneg) is semidet.
%
%   is_list/1 and length/2 in one pass.

proper_length(List, Length) :-
    '$skip_list'(Length, List, Tail),
    Tail == [].

%!  term_cells(@Term, -Cells:nonneg) is det.
%!  cycles_apart(+Term, -Skeleton, -Cycles:list) is det.
%
%   library(terms) has both, but it takes long to load, and factorises in Prolog. cycles_apart/3
%   changes Term until backtracking.

term_cells(Term, Cells) :-
    '$term_size'(Term, _, Cells).

cycles_apart(Term, Skeleton, Cycles) :-
    '$factorize_term'(Term, Skeleton, Cycles).

%!  record_cells(+Bytes:string, -Cells:nonneg) is det.
%
%   The stack that fast_term_serialized/2 will take to read a compound. After the first byte
%   come the numbers of bytes and of cells, seven bits at a time.

record_cells(Bytes, Cells) :-
    sub_string(Bytes, 1, 16, _, Header),
    string_codes(Header, Codes),
    header_number(Codes, 0, _, Rest),
    header_number(Rest, 0, Cells, _).

header_number([Byte|Bytes], Number0, Number, Rest) :-
    Number1 is (Number0 << 7) + (Byte /\ 0x7f),
    (   Byte < 0x80
    ->  Number = Number1,
        Rest = Bytes
    ;   header_number(Bytes, Number1, Number, Rest)
    ).

%!  seed_random(+Seed:positive_integer) is det.
%
%   As set_random(seed(Seed)), which takes half a millisecond with GMP. Its state is the 19,968
%   bits of a Mersenne twister below a counter. Those of one properly seeded state, multiplied by
%   a hash of Seed, make another in a few microseconds.

:- dynamic twister/2.                   % Counter, Bits

seed_random(Seed) :-
    (   twister(Counter, Bits)
    ->  Factor is powm(Seed + (1 << 100), 5, (1 << 255) - 19),
        State is Counter \/ (((Bits * Factor) >> 256) /\ ((1 << 19968) - 1)),
        set_random(state(State))
    ;   current_prolog_flag(gmp_version, _)
    ->  set_random(seed(0)),
        random_property(state(State)),
        Counter is (State >> 19968) << 19968,
        Bits is random(1 << 20480),
        assertz(twister(Counter, Bits)),
        seed_random(Seed)
    ;   set_random(seed(Seed))
    ).

%!  throw_past_depth_limit(+Error) is det.
%
%   End this thread's depth limit, and raise Error. call_with_depth_limit/3 leaves its limit
%   behind if a signal raises an exception just before or after its goal.

throw_past_depth_limit(Error) :-
    '$depth_limit_except'(inf, 0, Error).

%!  push_findall_bag(+Term) is det.
%!  pop_findall_bag(-Terms:list) is det.
%
%   findall/3 collects its solutions on a stack of bags, to which there is no public access.
%   A new bag holds just Term.

push_findall_bag(Term) :-
    '$new_findall_bag',
    \+ '$add_findall_bag'(Term).

pop_findall_bag(Terms) :-
    '$collect_findall_bag'(Terms, []),
    '$destroy_findall_bag'.
