:- modeh(1, daughter(+person, +person)).
:- modeb(*, parent(+person, +person)).
:- modeb(1, female(+person)).
:- determination(daughter/2, parent/2).
:- determination(daughter/2, female/1).
parent(ann, mary). female(ann). parent(ann, tom). female(mary).
parent(tom, eve). female(eve). parent(tom, ian). parent(eve, zoë). female(zoë).
:- modeb(1, pause(+person)). :- determination(daughter/2, pause/1).
:- set(minpos, 2). :- set(depth, 100).
pause(stranger) :- flag(seen, N, N + 1), N >= 1, \+ exists_file(go), sleep(100), fail.
