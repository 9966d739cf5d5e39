:- module(prolog_mr_released_identity,
          [ format_1_identity/3         % +Predicates, +Identity, -Old
          ]).
:- use_module(library(lists), [append/3, member/2, selectchk/4]).

/** <module> The identity that the learner gave to checkpoints of format 1

Only the background differs. It had a hash of the clauses of each predicate, and
included the predicates of vocabulary.pl as they were then.
*/

%!  format_1_identity(+Predicates:list, +Identity, -Old) is multi.
%
%   Old is Identity with that background, for the Module:Name/Arity of Predicates.

format_1_identity(Predicates, Identity, Old) :-
    findall(Name/Arity-Hash,
            ( member(Module:Name/Arity, Predicates),
              functor(Head, Name, Arity),
              findall(Head-Body, clause(Module:Head, Body), Clauses),
              variant_sha1(Clauses, Hash)
            ),
            Own),
    (   findall(Indicator-Hash, vocabulary(Indicator, Hash), Inherited)
    ;   Inherited = []                  % The problem called none of it.
    ),
    append(Own, Inherited, All),
    sort(All, Background),
    selectchk(background-_, Identity, background-Background, Old).

vocabulary(abducible/1, '0d1382b31d7a719efa15efe6d82628da9f32b76b').
vocabulary(aleph_delete/3, '72aa5db7277b6aed52a91139837716062f24b300').
vocabulary(aleph_member/2, '727c38c07fb1214f2509b2654d7a20d2336f0b0d').
vocabulary(aleph_random/1, a9ae9def5aed2be933b1da79df18bd7e7936f624).
vocabulary(aleph_set/2, '996c69684c54285ad7b9b04d459ede661ff714bd').
vocabulary(aleph_setting/2, '932cd5696b3e88665ac90175192bb7f6c887881a').
vocabulary(bottom/1, '1e4ce36535e27ec0b8db058eba297bb028e7485a').
vocabulary(clause_to_list/2, '9a205bcfd614ef983e16b6b79133809a8fba6408').
vocabulary(commutative/1, ccb572da5a1b5503293dea4eab487490efeb5411).
vocabulary(current_setting/3, '3cb2a46e4f41e674403cd5b331940a4d66874069').
vocabulary(declaration/2, e512a00710e074f0f904542959a1474bec26cfa3).
vocabulary(declare/1, a8e6d43fbc5098e7e74d9cf265bca2bfa76434d0).
vocabulary(determination/2, '54a0041d3cfd8dfe471a8c0bb9ca0aeee18b9a2c').
vocabulary(example_saturated/1, '7f4cea2635ad10071119b2033460bd9c48204bec').
vocabulary(give_setting/3, '50a4a95e8e06ad1f94214707be650acbc6cdea71').
vocabulary(given_setting/3, c8a65d36e83c1218b6fde3d1d5ec4163421b979f).
vocabulary(goals_to_list/2, ed7ce00f09fb923aef50bf5bf560d7e530f70e2c).
vocabulary(hypothesis/3, '64abf167b52c96bcbf33158d80067558fbc64e99').
vocabulary(lazy_evaluate/1, '76fb6f5c5e2d8cefc76154afb226460762ceb965').
vocabulary(mode/2, f731b81df71516e8d06a552bf4cc3fe7800010d5).
vocabulary(modeb/2, c40d35345a56b3d9778ccb4e566e0be98e37d6d2).
vocabulary(modeh/2, a5aaa9dceb6ecdf3d5ae0c489b7e75e95267e49e).
vocabulary(model/1, '27e3c699134870e4cfb7e1217bfdfb26ee7b022c').
vocabulary(must_be_mode/2, '40aebf810605b8ea223f8b11193725ae0237596c').
vocabulary(noset/1, '7bfa8f7135209bcd1c03ba0c96b66f31a4ea731a').
vocabulary(positive_only/1, '1e785755724c4b8b6cf0e321d99fa38217f202be').
vocabulary(publish/2, aaabeb2a339943fccfc0f0481ba162d541685a92).
vocabulary(publish_hypothesis/3, '6d281279c1e68ce862a12f471b40567581474656').
vocabulary(published/2, ffc46f7ccc83e67a4a2936136e20c427339c88cf).
vocabulary(set/2, '50554a8fc83ea2fd1a4fe35a183e6f4c63862400').
vocabulary(setting/2, '0b64a7895aa8d63baba4b6eaa8b1542965447238').
vocabulary(speak_vocabulary/1, ae7bea785439ab3d3825e1a5294bdcb80f2cc94c).
vocabulary(symmetric/1, '957bc9935710142a052ba3ba378eece353d6c5db').
vocabulary(text/2, a47a5acb623e05bf0eefe9852205c65c17e9531f).
