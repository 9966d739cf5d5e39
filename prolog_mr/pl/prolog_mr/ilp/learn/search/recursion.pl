:- module(prolog_mr_recursion,
          [ recursive_cover/7           % +Engine, +Type, +Head, +Literals, +Candidates, +Max, -Set
          ]).
:- use_module('../../coverage/fields', [engine_depth/2]).
:- use_module('../../coverage/plain', [conjunction/2, plain_cover/7]).
:- use_module('../../problem/vocabulary', [publish_hypothesis/3]).

:- public begin_proof/0.

/** <module> The cover of a clause that calls itself

A call of the target tries the candidate clause for one solution. Without side
effects, that solution depends only on the call and on how deep it stands. Plain
proofs repeat the same few calls, exponentially often in the depth bound. So once
a proof has made many calls, the candidate looks each one up in a trie first.

The state of a proof is calls(Left, Answers), in a global variable: how many more
calls go straight to the body, and `none` or the trie.
*/

%!  recursive_cover(+Engine, +Type, +Head, +Literals:list, +Candidates:nonneg,
%!                  +Max, -Covered:nonneg) is semidet.
%
%   As clause_cover/7 with the clause as the candidate, if nothing has side effects.

recursive_cover(Engine, Type, Head, Literals, Candidates, Max, Covered) :-
    (   Literals = [_, _|_],            % More goals leave a conjunction's depth as it is.
        engine_depth(Engine, Depth),
        Depth > 3,
        catch(findall(Set, remembering(Engine, Type, Head, Literals, Candidates, Max, Set), Sets),
              error(_, _),
              fail)                     % A plain proof words the error.
    ->  Sets = [Covered]
    ;   publish_hypothesis(Head, Literals, _),
        plain_cover(Engine, Type, Head, Literals, Candidates, Max, Covered)
    ).

remembering(Engine, Type, Head, Literals, Candidates, Max, Covered) :-
    conjunction(Literals, Body),
    remembering_body(Head, Body, Remembering),
    publish_hypothesis(Head, [Remembering], _),
    nb_setval(prolog_mr_calls, calls(0, none)),
    plain_cover(Engine, Type, Head, [prolog_mr_recursion:begin_proof|Literals], Candidates, Max,
                Covered).

% Frames have other levels in each proof, so proofs share no answers.
begin_proof :-
    nb_getval(prolog_mr_calls, Calls),
    Calls = calls(_, Answers),
    (   Answers == none
    ->  true
    ;   trie_destroy(Answers)
    ),
    nb_setarg(1, Calls, 20),
    nb_setarg(2, Calls, none).

% Every goal here is a direct call of a built-in, as each level counts against the depth bound.
remembering_body(Head, Body,
                 (   nb_getval(prolog_mr_calls, Calls),
                     Calls = calls(Left, Given),
                     (   ( Left > 0 ; cyclic_term(Head) )
                     ->  Less is Left - 1,
                         nb_setarg(1, Calls, Less),
                         Body
                     ;   (   Given == none
                         ->  trie_new(Answers),
                             nb_setarg(2, Calls, Answers)
                         ;   Answers = Given
                         ),
                         prolog_current_frame(Frame),
                         prolog_frame_attribute(Frame, level, Level),
                         (   trie_lookup(Answers, Level-Head, Answer)
                         ->  true
                         ;   copy_term(Head, Call),
                             ( Body -> Answer = solution(Head) ; Answer = none ),
                             trie_update(Answers, Level-Call, Answer)
                         ),
                         Answer = solution(Head)
                     )
                 )).
