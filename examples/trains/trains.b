% Which freight trains must run slowly? The data is made up, in the style of Michalski's trains.

:- set(clauselength, 4).

:- modeh(1, slow(+train)).
:- modeb(*, has_car(+train, -car)).
:- modeb(1, short(+car)).
:- modeb(1, long(+car)).
:- modeb(1, open(+car)).
:- modeb(1, closed(+car)).
:- modeb(1, axles(+car, #count)).
:- modeb(1, load(+car, #cargo)).

:- determination(slow/1, has_car/2).
:- determination(slow/1, short/1).
:- determination(slow/1, long/1).
:- determination(slow/1, open/1).
:- determination(slow/1, closed/1).
:- determination(slow/1, axles/2).
:- determination(slow/1, load/2).

has_car(Train, Car) :- car(Car, Train, _, _, _, _).
short(Car) :- car(Car, _, short, _, _, _).
long(Car) :- car(Car, _, long, _, _, _).
open(Car) :- car(Car, _, _, open, _, _).
closed(Car) :- car(Car, _, _, closed, _, _).
axles(Car, Count) :- car(Car, _, _, _, Count, _).
load(Car, Cargo) :- car(Car, _, _, _, _, Cargo).

% car(Car, Train, Length, Roof, Axles, Cargo)
car(c1a, t1, long, open, 4, fuel).
car(c1b, t1, short, open, 2, coal).
car(c2a, t2, long, open, 2, mail).
car(c2b, t2, long, closed, 2, coal).
car(c2c, t2, long, open, 2, timber).
car(c3a, t3, short, open, 3, timber).
car(c3b, t3, long, open, 3, fuel).
car(c3c, t3, short, open, 2, fuel).
car(c4a, t4, short, closed, 2, timber).
car(c4b, t4, long, open, 4, fuel).
car(c4c, t4, long, closed, 4, grain).
car(c5a, t5, long, closed, 2, coal).
car(c5b, t5, short, closed, 3, mail).
car(c6a, t6, long, closed, 2, grain).
car(c6b, t6, short, closed, 2, fuel).
car(c6c, t6, long, open, 3, fuel).
car(c7a, t7, long, open, 3, coal).
car(c7b, t7, short, open, 3, mail).
car(c7c, t7, short, open, 3, grain).
car(c8a, t8, long, open, 2, timber).
car(c8b, t8, short, closed, 3, coal).
car(c8c, t8, long, closed, 3, grain).
car(c9a, t9, long, open, 3, mail).
car(c9b, t9, short, closed, 3, grain).
car(c9c, t9, long, closed, 2, timber).
car(c10a, t10, short, closed, 2, fuel).
car(c10b, t10, short, closed, 3, timber).
car(c10c, t10, short, closed, 2, fuel).
car(c11a, t11, short, open, 2, coal).
car(c11b, t11, short, open, 2, mail).
car(c12a, t12, short, closed, 2, coal).
car(c12b, t12, long, closed, 2, fuel).
car(c12c, t12, short, open, 4, fuel).
car(c13a, t13, short, open, 4, fuel).
car(c13b, t13, short, closed, 2, fuel).
car(c13c, t13, short, open, 2, timber).
car(c14a, t14, short, open, 2, fuel).
car(c14b, t14, long, open, 3, coal).
car(c14c, t14, long, open, 4, coal).
car(c15a, t15, long, open, 4, grain).
car(c15b, t15, short, closed, 3, fuel).
car(c15c, t15, long, closed, 2, timber).
car(c16a, t16, long, closed, 2, timber).
car(c16b, t16, short, open, 4, mail).
car(c16c, t16, short, closed, 2, grain).
car(c17a, t17, long, closed, 4, fuel).
car(c17b, t17, short, open, 2, grain).
car(c17c, t17, short, closed, 2, fuel).
car(c18a, t18, short, open, 2, grain).
car(c18b, t18, long, closed, 4, coal).
car(c18c, t18, short, open, 2, fuel).
car(c19a, t19, long, open, 2, timber).
car(c19b, t19, short, open, 3, timber).
car(c19c, t19, short, open, 4, fuel).
car(c20a, t20, long, closed, 2, fuel).
car(c20b, t20, long, open, 2, coal).
car(c21a, t21, long, closed, 4, fuel).
car(c21b, t21, short, open, 3, fuel).
car(c21c, t21, long, open, 2, timber).
car(c22a, t22, short, open, 3, fuel).
car(c22b, t22, long, closed, 2, grain).
car(c23a, t23, long, open, 2, fuel).
car(c23b, t23, long, open, 2, fuel).
car(c24a, t24, long, open, 2, coal).
car(c24b, t24, short, closed, 4, mail).
car(c24c, t24, long, closed, 4, fuel).
car(c25a, t25, long, closed, 3, grain).
car(c25b, t25, long, open, 2, mail).
car(c26a, t26, short, closed, 3, timber).
car(c26b, t26, short, closed, 2, mail).
car(c26c, t26, short, open, 3, coal).
car(c27a, t27, short, closed, 2, coal).
car(c27b, t27, short, closed, 2, mail).
car(c28a, t28, short, open, 2, fuel).
car(c28b, t28, long, closed, 2, timber).
car(c28c, t28, long, open, 4, mail).
