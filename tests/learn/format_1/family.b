:- modeh(1, daughter(+person, +person)).
:- modeb(*, parent(+person, +person)).
:- modeb(1, female(+person)).
:- modeb(1, pause(+person)).
:- determination(daughter/2, parent/2).
:- determination(daughter/2, female/1).
:- determination(daughter/2, pause/1).
:- set(minpos, 2).
parent(ann, mary). parent(ann, tom). parent(tom, eve). parent(tom, ian). parent(eve, 'Зоя😀').
female(ann). female(mary). female(eve). female('Зоя😀').
pause(last) :- \+ exists_file(go), open(paused, write, Stream), close(Stream), sleep(60), fail.
pause(first) :- exists_file(go), throw(searched_again).
