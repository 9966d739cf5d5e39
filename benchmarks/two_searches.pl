/* Prints the seconds that Aleph takes for its first two searches of triazines.

   swipl two_searches.pl -- ALEPH_ORIG WORKERS PROCESSES, in the problem's directory.
   With no workers, Aleph runs on its own.
*/

:- use_module(library(prolog_mr)).
:- initialization(two_searches, main).

two_searches :-
    current_prolog_flag(argv, [Aleph, WorkersText, ProcessesText]),
    atom_number(WorkersText, Workers),
    atom_number(ProcessesText, Processes),
    consult(Aleph),
    (   Workers > 0
    ->  init_interface([workers(Workers), processes(Processes)]),
        use_module(library(prolog_mr/aleph))
    ;   true
    ),
    read_all(triazines),
    set(greedy, true),
    get_time(Start),
    forall(between(1, 2, _), learn_from_next_seed),
    get_time(End),
    Seconds is End - Start,
    format('~n~6f~n', [Seconds]).

learn_from_next_seed :-
    once('$aleph_global'(atoms_left, atoms_left(pos, [Seed-_|_]))),
    once(( sat(Seed), reduce, addhyp )).
