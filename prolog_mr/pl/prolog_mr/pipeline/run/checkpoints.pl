:- module(prolog_mr_checkpoints,
          [ with_stage_files/3,         % +Directory, +Nodes, :Goal
            progress/2,                 % +Run, -Progress
            store_stage/5,              % +Run, +Key, +Before, +Branches0, -Branches
            restored_stage/3,           % +Run, +Key, -Branches
            drop_earlier_stages/2       % +Run, +Plan
          ]).
:- use_module(library(apply), [maplist/2, maplist/3, maplist/4]).
:- use_module(library(filesex), [directory_file_path/3]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(library(option), [option/2]).
:- use_module('../../job/checkpoint').
:- use_module('../plan/graph', [reachable_nodes/2]).
:- use_module('../plan/plan', [plan_nodes/2]).
:- use_module('../plan/wording', [op_label/2]).
:- use_module(resident, [blocks_parts/4, part_bytes/2, put_bytes/4]).
:- use_module(run).

:- meta_predicate with_stage_files(+, +, 0).

/** <module> Finished stages on disk

The result of the node checkpoint(Key) is a file named after Key, which covers all the code and input
behind it (see reuse.pl). So a stale result is never looked for. Only the caller touches these
files: it copies blocks from the workers and back, and the hosts need share no disk.

A file has records as in job/checkpoint.pl, and gets its name once they are all written:

  - branch(Order), and then blocks(Packed) for each part, for each branch
  - end(Jobs, Generator): how many jobs the result took, earlier stages included, and the caller's
    random generator after them, or [] if they did not draw from it
*/

%!  with_stage_files(+Directory, +Nodes, :Goal) is semidet.
%
%   Goal runs the graph Nodes, and has Directory to itself. Its success removes the files. Those
%   of a pipeline with other steps are refused, but what a step calls or reads may have changed.

with_stage_files(Directory, Nodes, Goal) :-
    findall(Label, ( member(node(_, Op, _, _), Nodes), Op \= source(_), op_label(Op, Label) ),
            Labels),
    with_checkpoint(Directory, [goals-Labels], _, _, ( Goal, remove_all_but([], Directory) )).

% Each release of SWI-Prolog may pack terms in its own way.
stage_file(Run, Key, File) :-
    run_directory(Run, Directory),
    current_prolog_flag(version, Version),
    format(atom(Name), 'prolog_mr.stage-1-~w-~w', [Version, Key]),
    directory_file_path(Directory, Name, File).

run_directory(Run, Directory) :-
    run_options(Run, Options),
    option(checkpoint(Directory), Options).

remove_all_but(Kept, Directory) :-
    directory_files(Directory, Names),
    forall(( member(Name, Names),
             atom_concat('prolog_mr.stage-', _, Name),
             directory_file_path(Directory, Name, File),
             \+ memberchk(File, Kept)
           ),
           delete_file(File)).

%!  progress(+Run, -Progress) is det.
%
%   Progress is what jobs leave behind in the caller, and later ones depend on.

progress(Run, Jobs-Generator) :-
    job_count(Run, Jobs),
    findall(state(State), random_property(state(State)), Generator).

end_record(Jobs0-Generator0, Jobs1-Generator1, end(Jobs, Generator)) :-
    Jobs is Jobs1 - Jobs0,
    (   Generator0 == Generator1
    ->  Generator = []
    ;   Generator = Generator1
    ).

%!  store_stage(+Run, +Key, +Before, +Branches0, -Branches) is det.
%
%   Compute Branches0, and write their items under Key. Branches read them from the workers.
%   Before is the progress/2 from before the first job behind Branches0.

store_stage(Run, Key, Before, Branches0, Branches) :-
    new_store(Run, spill, Store),
    maplist(held_branch(Run, Store, checkpoint), Branches0, Held, _),
    progress(Run, After),
    end_record(Before, After, End),
    stage_file(Run, Key, File),
    atom_concat(File, '.new', New),
    setup_call_cleanup(open_private(New, Out),
                       ( set_end_of_stream(Out), write_branches(Out, Held, End) ),
                       close(Out, [force(true)])),
    rename_file(New, File),
    maplist(closed_by(prolog_mr_run:close_store(Store)), Held, Branches).

write_branches(Out, Branches, End) :-
    forall(member(Branch, Branches), write_branch(Out, Branch)),
    checkpoint_append(Out, End).

write_branch(Out, Branch) :-
    branch_order(Branch, Order),
    branch_data(Branch, parts(Parts)),
    checkpoint_append(Out, branch(Order)),
    forall(member(Part, Parts),
           ( part_bytes(Part, Packed), checkpoint_append(Out, blocks(Packed)) )).

%!  restored_stage(+Run, +Key, -Branches) is semidet.
%
%   Branches read the result under Key, which is dealt out to the processes of Run. Fails if there
%   is no such file, or it is damaged.

restored_stage(Run, Key, Branches) :-
    stage_file(Run, Key, File),
    exists_file(File),
    new_store(Run, spill, Store),
    Close = prolog_mr_run:close_store(Store),
    (   setup_call_cleanup(open(File, read, In, [type(binary)]),
                           ( checkpoint_record(In, First), branches(First, In, Store, Held, End) ),
                           close(In))
    ->  End = end(Jobs, Generator),
        skip_jobs(Run, Jobs),
        maplist(set_random, Generator),
        maplist(closed_by(Close), Held, Branches)
    ;   release(Run, [Close]),
        delete_file(File),
        fail
    ).

branches(end(Jobs, Generator), _, _, Branches, End) =>
    Branches = [],
    End = end(Jobs, Generator).
branches(branch(Order), In, Store, Branches, End) =>
    Store = store(_, Ranks, _),
    blocks(In, Store, Ranks, Blocks, Next),
    blocks_parts(Store, Blocks, plain, Parts),
    Branches = [branch(checkpoint, parts(Parts), Order, [], [])|Later],
    branches(Next, In, Store, Later, End).
branches(_, _, _, _, _) =>
    fail.

blocks(In, Store, [Rank|Others], Blocks, Next) :-
    checkpoint_record(In, Record),
    (   Record = blocks(Packed)
    ->  put_bytes(Store, Rank, Packed, Some),
        append(Some, Later, Blocks),
        append(Others, [Rank], Ranks),
        blocks(In, Store, Ranks, Later, Next)
    ;   Blocks = [],
        Next = Record
    ).

%!  drop_earlier_stages(+Run, +Plan) is det.
%
%   Keep only the files that a new start of Plan would read.

drop_earlier_stages(Run, Plan) :-
    plan_nodes(Plan, Nodes),
    maplist(cut_if_stored(Run), Nodes, Cut),
    reachable_nodes(Cut, Needed),
    findall(File, member(node(_, stored(File), _, _), Needed), Files),
    run_directory(Run, Directory),
    remove_all_but(Files, Directory).

cut_if_stored(Run, node(Id, checkpoint(Key), _, Step), Node),
        stage_file(Run, Key, File),
        exists_file(File) =>
    Node = node(Id, stored(File), [], Step).
cut_if_stored(_, Node0, Node) =>
    Node = Node0.
