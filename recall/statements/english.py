"""The cues of English, each with an example. `cues.py` explains the notation."""

from .cues import Cue, Kind

_WORK = """(write|create|make|build|generate|implement|add|fix|debug|refactor|rename|remove|delete|update|
    change|convert|rewrite|revise|edit|review|check|explain|describe|summarise|summarize|translate|proofread|
    list|give|show|tell|find|search|calculate|compute|solve|prove|design|draft|compose|develop|provide|
    suggest|recommend|help|plan|compare|analyse|analyze|identify|determine|complete|continue|improve|optimize|
    run|deploy|install|set|commit|push|merge|open|send|book|move|switch|put|print|return|craft|output|
            extract)"""
_TASTE = """(prefer|like|love|enjoy|adore|favor|favour|value|hate|dislike|detest|despise|loathe|avoid|refuse|
    oppose|boycott|abstain|shun|prioritize|prioritise|
    opt for|gravitate|appreciate _s|object to|reject|distrust)"""
_HABIT = """(eat|drink|wear|drive|smoke|watch|listen|read|play|buy|shop|travel|fly|cook|consume|own|use|work|
    speak|support|believe in|celebrate|swim|stay|take|do|go|ride|code|write|exercise|learn|study)"""
_PROJECT = "(repo|repository|project|codebase|team|company|app|service|package|monorepo|shop|org|stack)"
_PERIOD = """(day|weekday|week|month|morning|night|sprint|monday|tuesday|wednesday|thursday|friday|saturday|
    sunday)"""
_TEXT = """(text|mail|email|message|letter|article|page|post|document|doc|file|log|logs|output|error|ticket|
    issue|comment|review|note|notes|transcript|paragraph|passage|sentence|essay|story|readme|prompt|reply|
    thread|policy|contract|snippet|code|spec|draft|memo|instructions)"""
# A noun phrase with no pronoun in it, so that it means the same in another conversation.
_THING = "(_n|_n _n|_n _n _n)"
_OFTEN = "(all|only|also|now|still|mostly|usually|normally|generally|do not|no|)"
_LIMIT = "(min|max|minimum|maximum|limit|timeout|default|target|budget|deadline|version|port|threshold|cap)"
_GIVEN_UP = """(dropped|ditched|abandoned|retired|discontinued|deprecated|scrapped|replaced|superseded|
    succeeded|banned)"""

CUES = (
    Cue(Kind.LASTING, "From now on, indent with tabs.", """
        from (now|here|today|this point) (on|onward|onwards|forward|on out), ^from now,
        (starting|effective|as of) (now|today), (going|moving) forward, henceforth, in (the|) future $,
        ^in (the|) future,
        for (the future|future), for future reference, ^next (time|times), as a (general|) rule,
        ^(house|new|ground|golden|team|one|) rule $,
        ^(remember|keep in mind|bear in mind) (this|that) $, for the record, ever again,
        until (i say otherwise|further notice), unless i (say|ask|tell you), ^when i say, ^never again,
        in (all|any|every) (future|) (chat|chats|conversation|conversations|session|sessions),
        ^rule of thumb, i (told you|keep telling you|already told you),
        (from here|from now|from now on|hereafter) $, make (that|it|this) (the|our) default, for next time,
        (standing|permanent) (rule|instruction|order), make (it|this|that) a (habit|rule)"""),
    Cue(Kind.SELF, "I can't stand cilantro.", f"""
        i (always|never|only|usually|generally|mostly|still|do|do not|tend to|try to|no longer|now|
            ) {_TASTE}, i would (rather|sooner|prefer),
        i can not (stand|bear|tolerate|eat|drink|have|wear|digest|afford|consume),
        i (do not|will not|never|only|always|usually|mostly|rarely|no longer|exclusively) {_HABIT},
        i (will not|only|never) (consider|want|accept),
        i (do not care for|steer clear|stay away|insist on),
        i (follow|keep|adhere to|stick to|maintain|am on|eat) … … (diet|lifestyle|kosher|halal),
        i (adhere to|follow a strict|am a strict|struggle with|struggle to|have trouble|thrive),
        i find it (hard|difficult|impossible|easier),
        i (am unable to|am not able to) (eat|drink|walk|use), i (must|have to|need to) avoid,
        i am (not|) (a|) (big|huge|) fan of, ^not a (big|) fan of,
        i am (not|only|) (interested in|into|keen on|fond of|comfortable with|opposed to|averse to|
            against),
        i am (passionate about|committed to|afraid of|scared of|terrified of|sensitive to|prone to),
        i (have|hold) (no|little|zero) (interest|patience|tolerance),
        (my|our) (favorite|favourite|preferred),
        i (have|hold|developed) … (aversion|dislike|preference|objection|distaste|fear|phobia|passion),
        my preference, (bugs|annoys|irritates|bothers) me,
        (gives|give) me (headaches|migraines|anxiety), (does|do) not agree with me,
        (makes|make) me (sick|ill|anxious|nauseous|uncomfortable),
        i (find|consider) … (too|boring|annoying|distracting|stressful|unappealing|overwhelming|
            tedious), i (learn|work|study|focus) (best|better), is not (for me|my thing),
        are not (for me|my thing),
        i (have|hold|take) (a|an) (strong|deep|firm|severe|serious|strict|chronic|ethical|moral|
            personal|lifelong) _, i believe in, i (have|hold) … (bias|stance|belief|commitment),
        i am (a|an) (strong|firm|strict|avid|big|huge|devout) _,
        (is|are) (more|) my (thing|style|cup of tea), drives me (crazy|nuts|mad|insane|up), pet peeve,
        i (appreciate|like|love|hate) it when, (turn|turns|put|puts) me off, i am (put|turned) off,
        (is|are) a (dealbreaker|deal breaker|must|no go) for me, (matters|matter|is important) to me,
        (does|do) not (appeal to|suit|interest) me, (bore|bores|stresses|disgusts|scares) me,
        i have (never|always) (liked|loved|hated|enjoyed|preferred|disliked|avoided),
        i am (done with|sick of|tired of|wary of|uninterested in|unwilling to), (address|refer to) me as,
        ^(prefer|hate|love|dislike|can not stand) _n, i (do not|can not) (do|handle|deal with) _n"""),
    Cue(Kind.SELF, "I'm lactose intolerant.", """
        (i am|i have been|we are|i went|i became|my _ is) (not|no longer|) … (allergic|intolerant|vegan|
            vegetarian|pescatarian|diabetic|celiac|coeliac|pregnant|blind|colorblind|deaf|dyslexic|
            autistic|sober|retired|married|handed|muslim|jewish|christian|hindu|buddhist|disabled|
            teetotal),
        (i have|i am having|i suffer from|my _ has|i have got) … (allergy|allergies|intolerance|
            diabetes|asthma|adhd|dyslexia|arthritis|migraines|disease|disorder|disability|sensitivity|
            injury|anxiety|pressure|kids|children|son|daughter|dog|dogs|cat|cats|family|knee|knees),
        i get (seasick|carsick|migraines|motion sickness), i (use|need) a (wheelchair|screen reader),
        i (live|am living|am based|grew up|was born) (in|on|near), i am from, i (moved|relocated) to,
        i (work|am working) (at|as|for|remotely|from home|night|nights|part time), i speak, ^call me,
        i go by,
        i am (a|an) … (developer|engineer|programmer|designer|student|teacher|nurse|doctor|manager|
            scientist|researcher|writer|lawyer|analyst|beginner|parent|mother|father|advocate|
            freelancer|dev|person), i am # years old,
        my (name|birthday|timezone|time zone|pronouns|budget|native language|job|editor|shell|laptop|os|
            wife|husband|partner|manager|boss) (is|are),
        i (serve|am employed) as, my (english|_n) is not (so|) (good|great), i am (based|located) in,
        my (laptop|machine|computer|phone|pc) (only|) (has|runs), on my (laptop|machine|computer|pc) i,
        ^(allergic|vegan|vegetarian|colorblind|colourblind) (to|here|btw|$)"""),
    Cue(Kind.ALWAYS, "Never push to main.", """
        ^(always|never), ^(do not|) ever, (should|must|to|shall|of) (always|never),
        (we|you) (always|never), ^it is (always|never) _ here,
        (is|are) (always|never) (allowed|used|required|written|stored), at all times,
        under no circumstances, (without|no) (exception|exceptions), you (_|) always, (is|are) always #,
        _s always (in|with|as),
        _n always $, (must|should|to) be … (always|never), (is|are) (better|best) always,
        ^(the|our|all|) (_n|) _s (always|never) _v, (always|never) we _v"""),
    Cue(Kind.TEAM, "We use pnpm.", f"""
        we (do not|only|all|now|mostly|usually|still|no longer|) (use|prefer|follow|deploy|host|support|
            target|store|keep|write|ship|release|require|avoid|call|name|run|track|pin|squash|bill|
            work),
        we are (now|not|) (using|on #|running|dropping|moving to|switching to|going with|sticking with),
        (we|i) (have|) (decided|agreed|settled on|standardized|standardised|chose|picked|adopted|
            went with),
        (we|i) (have|) (moved|switched|migrated|upgraded|downgraded|changed) … (to|from),
        we (have|) dropped, we will (use|go with|rely on|stick|keep|stay),
        let us (stick|standardize|standardise|go with|use|keep),
        (this|our|the|my) {_PROJECT} (only|now|) (uses|runs|targets|follows|requires|is written|
            is built), (our|the team|my) (convention|policy|rule|standard|style|practice) is,
        ^decision $, i (now|) use, ^remember that, i am (on|running) #,
        ^our … (is|are|starts|ends|runs|lives|uses), we (all|have all) (decided|agreed),
        we (do not|only) (do|allow|test|merge|commit|mock), we (have|) (replaced|ditched|stopped),
        ^decision (made|is), we are (a|an) _ (shop|team|house), we are going to (use|go with),
        ^we do (_n|everything|all|our), ^we only _, _n we (keep|are _ing),
        we are (now|) on (_n|_n _n) ($|for|now|these), ^for (the|) (_n|_n _n) we have _n,
        (has been|was|is) (agreed|decided|resolved) (that|to), ^(went|going|sticking|settled) (with|on) _n,
        (we|i) (ended up|wound up) (_ing with|_ing on|using|choosing), our _n (practice|policy|rule) is,
        (rule|convention) is (to|that),
        (is|are) (built|written|hosted|based) (on|in|with) #, ^we (have|) _ed … to #"""),
    Cue(Kind.HABIT, "I never sit by the aisle.", f"""
        i (always|never|only|usually|rarely|seldom|mostly|normally|generally|exclusively|tend to|
            try not to) _, i (will not|can not|do not) _ (any|anything|_s|_ _s),
        i (am|get) (easily|always|never) _,
        i (need|require|want|expect) (all|my|everything|only|_s|_ _s) (to|that|with|in|without),
        i (am|was) (raised|diagnosed|trained),
        i (choose|seek|insist|demand|practice|practise|observe|rely on),
        i (can only|will only|can no longer) _, i (know|do not know) #, i am new to,
        ^i {_OFTEN} _v (_n|on|in|with|at|for|from|my|a),
        ^i (do not|no|will not|would never|would not) (_v|feel|trust) _, i _v … … every _,
        ^i am (a|an) (_n|_ed _n|_n _n), ^i am (_n|) # ($|by|btw), i have never (had|used|_ed) (any|a|_n),
        ^i am (not|) (_n|_ed) (about|with|of|by|around|towards|against) (_n|_ed),
        i am not (willing|someone|one|the type|able|good at), ^i get _ed (by|with|in|when|of),
        ^i find (_n|_n _n) (_n|_ed), i have (no|zero|little|a limited|a low|a short) _n,
        i have (a hard time|difficulty|sworn off|given up|quit|cut out), i am on a … budget,
        i am (looking|trying) to (avoid|cut|reduce|limit), _s (make|leave|give) me _,
        (essential|important|crucial|vital|hard|difficult) for me, (is|are) (something|what) i _,
        ^my (skin|stomach|body|eyes|back|religion|faith|doctor) (_s|is|are|does not|can not),
        ^(being|as a|as an) (_n|_n _n|_ed _ed|_n _ed) $"""),
    Cue(Kind.PROHIBITION, "Don't touch the legacy folder.", """
        ^do not, ^avoid, ^refrain from, ^no more,
        ^(stop|quit) (using|adding|writing|doing|_ the|_ me|_ing), you (must|should|may|shall) not,
        (is|are) (not allowed|forbidden|banned|prohibited|off limits),
        ^no _ (in|on|please|ever|anywhere|unless|allowed), ^no _ _ (in|on|ever|anywhere|unless|allowed),
        ^no (_s|emoji|_ _s) $, you (do not|no longer) (need|have) to, ^leave … alone, you do not must,
        (must|should) not,
        you refrain from, (is|are) not to be _ed, ^no (_n|_n _n) $, ^(stop|quit) _ing,
        ^nothing … (ever|may|should),
        (is|are) not (permitted|acceptable), (stay|keep|steer) (away from|clear of|out of), ^hands off"""),
    Cue(Kind.SETTING, "Invoices are numbered by year.", f"""
        ^(the|our|all|) {_THING} (is|are|get|gets|will be) (now|only|all|not|) _ed (in|on|by|as|with|to|at|
            for|from|via|per|under|every),
        ^we {_OFTEN} _v _, ^(the|) {_THING} for {_THING} (is|are) #,
        ^(the|our|) {_THING} (it|) (is|are) (now|) (in|on|at|) #, ^{_THING} equals _n,
        ^(the|our) (_n|_n _n) (all|) _s (to|with|in|on|at|under|from|via|through) (the|our|) _n,
        ^_n _n _s (to|with|in|on|at|under|from|via|through) #,
        ^(_n|_n _n) (does|handles|leads|manages|runs|uses|wants|needs) _n, ^our {_THING} _s _,
        ^(the|) (_n|_n _n|) {_LIMIT} (_n|) (is|) #, ^(_n|_n _n) (for|via) (_n|_n _n) $,
        ^(_s|_n _s) (like|in|on|at|under|as|every|go|use|need|are called) _n,
        ^(_s|_n _s) (are|) not (_ed|ok), (is|are) (to be|best) _ed,
        (is|are) (the|our) (standard|default|norm|rule|convention),
        ^(the|our|) {_THING} (is|are) (closed|open|due|held|limited|capped),
        ^(the|our) (_n|_n _n) (wants|requires|expects|demands|accepts|allows|forbids) _n,
        ^_n _n # $, ^(the|our|) (_n|) _s _v (from|to|in|on|at|via|through) _n,
        ^(_s|_n _s) are (in|on|through|via|with|per|by) _n, ^my _n # _s _,
        ^(_n|_n _n) (looks after|is our|is my) _"""),
    Cue(Kind.PRACTICE, "Use ruff for linting.", """
        ^(only|) (use|prefer|favor|favour|keep|follow|stick to|stick with|default to|indent|prefix|
            suffix|format|name|treat|store|wrap|sign|spell|cite|speak|talk|address me|ask me),
        ^(answer|reply|respond) (in|with|me|_n|briefly|concisely|only|as),
        ^(go with|adopt|apply|get used to|switch to) (the|) (_ing|#|_n #), ^skip the _s $,
        ^be (brief|concise|direct|blunt|terse|formal|casual|honest),
        ^start (using|including|adding), ^(start|begin|end) (all|your|_s|_ _s|_ _ _s|them),
        ^(include|incorporate), ^let us, ^(_|_ _) (not|over|instead of) (_|_ _) $, ^(_|_ _) only $,
        ^(less|fewer) _, ^(ask|check with me|confirm|tell me|warn me) (before|first|when|if),
        ^(_|_ _) for (_s|_ _s|_ing) $,
        ^(_v|_v _n) before (_v|_n) $, ^make (it|) a point to"""),
    Cue(Kind.DUTY, "Migrations must be reversible.", """
        must, should, shall, (has|have|need|needs) to be, (needs|requires) (a|an), (make|be) sure,
        ensure, ^remember to, ^do not forget,
        it is (important|crucial|essential|imperative|vital|best|better|mandatory), ^is better,
        the importance of, (is|are) (required|mandatory), (want|like|need|expect|ask) you to,
        prefer that you, get into the habit,
        (practice|guideline|standard|we do here) is, is important (that|to),
        ^(nobody|no one|everyone) (should|must|may),
        you will (need|have) to _v, (has|have|need|needs|are) to (start|begin|end|have|include|use|follow),
        i (want|expect|need|would like) (all|every|each|your|_s|_n _s), (i|we) (would|) (like|expect) to see,
        i expect (a|an), (encourage|urge|advise|remind|require) you to, i (would|) recommend _ing,
        i ask is, a reminder to, time to start, it is our (practice|policy|custom)"""),
    Cue(Kind.FACT, "The staging database is at db1.internal.", """
        is, are, means,
        (go|goes|live|lives|belong|belongs|run|runs|follow|follows|get|gets|stay|stays|start|starts|
            happen|happens|use|uses|owns|own|handles|maintains|approves|signs|moved|changed|expire),
        reviews, (supports|requires|targets|expects)"""),
    Cue(Kind.JOB, "Write a parser.", f"^{_WORK}, ^(scrap|drop|ditch|forget|replace)"),
    Cue(Kind.EVERYWHERE, "In every project, answer in English.", f"""
        (in|for|across|on) (all|any|every) (my|our|of my|) ({_PROJECT[1:-1]}|repos|projects|
            repositories), ^everywhere,
        (whatever|no matter the|no matter which|regardless of the) {_PROJECT}, ^globally"""),
    Cue(Kind.OCCASION, "Whenever you touch the schema, regenerate the client.", f"""
        whenever, (every|each|any) time, ^(when|before|after) (_ing|you), by default,
        (every|each) {_PERIOD}, when you (talk|write|answer|reply|explain), (before|after) _ing $,
        consistently, (before|after|whenever) you _, when you _v, (before|whenever|when) we _, before _ing,
        ^if (you|it) (change|touch|touches|add|edit|modify|see|need|are unsure|are not sure),
        ^if (a|an|any) _, (to|for|in) (new|future) (code|_s),
        _s in (_|_ _) (style|mood|format|case|tense|voice),
        ^(_v|_v _n) before (_v|_n|_s) $, throughout $"""),
    Cue(Kind.GENERAL, "Every endpoint checks the tenant.", """
        all (_s|_ _s|_ _ _s|your|new|our|of your), ^(all|every|each|any|new), every, for (any|each),
        (anything|everything|everywhere), your (_s|_ _s|_ _ _s|code), ^for (_s|_ _s|_ _ _s) $, for _ing,
        (in|to|on) (each|all the) _, (_n|_n _n) names, (in|for|to) our _n _s"""),
    Cue(Kind.CONTRAST, "Use zod, not joi.", "instead of, rather than, ^not _, _ over _, _n not _ $"),
    Cue(Kind.CHANGE, "The default branch is now main.", """
        (is|are|we|i|should) now, _ now $, no longer, (anymore|any more) $, instead, ^actually,
        ^correction,
        (moved|moving|switched|switching|changed|changing|upgraded|migrated|renamed|bumped) … to,
        these days, ^(switch|move|change|migrate|bump) (…|_ _ _ _|_ _ _ _ _) to,
        ^(scrap|ditch|forget about), change of plan, on second thought, scratch that, changed my mind,
        ^update $, (is|are) deprecated, ^(bump|raise|lower|increase|reduce) … to,
        (forget|ignore|disregard) what i said, (replaced|replace) … with, you (can|may) … again,
        (has|have) been _ed (to|by), (raised|lowered|increased|reduced|shifted|pushed|extended|passed|
            went) … to #,
        ^(we|they) (have|) (changed|switched|moved|migrated|passed|shifted), ^now (is|it is|we), now _s _,
        contrary to (my|what), (scrap|forget|ignore) that $, ^(from|as of|since|starting) (this|last|next) _,
        in (favor|favour|place) of, (takes|took|taken|taking) over, effective immediately, not anymore,
        now that, _s now _n,
        (swapped|swapping) … (to|for)"""),
    Cue(Kind.HERE, "In this repo, run make check.", f"""
        (in|for|on|within) (this|our) {_PROJECT}, ^this {_PROJECT}, around here,
        (we|is|are|always|never) … _ here $"""),
    Cue(Kind.ARRANGEMENT, "Emails go through Postmark.", """
        (_n|all|everything|anything|nothing) (go|goes) (to|through|out|in|into|via),
        (live|lives|belong|belongs) (in|under|next to|at|on),
        (is|are|get|gets) (now|) (stored|kept|hosted|deployed|called|named|located|squashed|owned|
            versioned), (is|are|runs|run|starts) (now|) (at|on|in) #,
        (owns|maintains|approves|signs off), is in charge of, is responsible for, the default … is,
        the (staging|production|prod|dev) … is, (is|are|runs) (now|) (on|) (port|version|) # (now|) $,
        (is|are) (read only|tracked|managed|configured|defined|generated), (reviews|runs on|listens on),
        ^(all|every) (_|_ _) (in|as) _, ^(_s|_ _s) (use|follow|need|take|return|stay|end|start),
        (supports|targets) #"""),
    Cue(Kind.MANNER, "Keep your answers short.", """
        (answer|reply|respond|talk|speak|explain) (to|) me,
        (your|) (answers|replies|responses|explanations),
        ^(always|never|) (answer|reply|respond) (in|with), address me, spelling,
        ^be (brief|concise|direct|blunt|terse|formal|casual|honest)"""),
    Cue(Kind.POINTING, "Use the second option.", """
        (this|that|these|those) (one|line|lines|file|function|method|bug|error|part|case|test|option|
            code|script|problem|question|table|approach|idea|version|text|example|answer|change|task),
        the (first|second|third|last|other) (one|option|line|file|$), (those|these) steps,
        the (same|above|following|previous|output|result|answer|input),
        ^(that|this|there|here|these|those|they|he|she|you) (is|are|will|was|has),
        ^(that|this|it) (should|must), ^it (is|will|was) (a|an|the|not|all|so),
        ^(use|keep) (a|an|it|that|this), (above|below) $, again $, ^let us (see|try|do|start),
        ^this (only|always|never|) _s,
        my (flight|train|meeting|call|appointment) is,
        (see|check) (if|whether), ^it is _ing"""),
    Cue(Kind.MUSING, "I think that we can do better.", """
        i (think|believe|trust|hope|know|feel|guess|noticed|have noticed), (you|we) can _, ^by _ing,
        ^(this|these|those|that) (_|_ _|) (will|might|helps|help|ensures|makes|allows),
        ^(this|that) is (a|an|to),
        (is|are) (_|) (key|essential|crucial|great|vital|valuable) ($|for|to|in), ^as long as"""),
    Cue(Kind.PREAMBLE, "I have some new guidelines for you.", """
        (some|few|couple of|specific|certain|a new|different) (_|_ _|) (standard|standards|convention|
            conventions|instruction|instructions|guideline|guidelines|practices|things|updates),
        something different"""),
    Cue(Kind.TROUBLE, "The build is failing.", """
        (is|are|keeps|keep|still) (failing|broken|crashing|down|red|slow|wrong|flaky|stuck|missing|
            empty), (fails|crashes|crashed|hangs|died), failed ($|again|with|on|to),
        (does|is|do|are) not (work|working|compile), i (get|got), the (bug|problem|issue|error) is,
        lag is, not (expected|found|defined),
        (is|are) (green|done|passing|fixed|back|ready|gone|up) (now|again|) $,
        (is|are) (not|) (_ing|_ed) (again|twice), is (working|running) $,
        (seems|looks|appears) (ok|fine|good|right|to be),
        (is|are) (off|blank|null|undefined|incorrect|unclear|too _),
        (throws|returns|gives|shows) (an error|#),
        (is|are) _ing (me|us)"""),
    Cue(Kind.PASSING, "Skip it for now.", """
        for (now|the moment|the time being|today), (this|for) (once|time), ^(today|tonight|tomorrow),
        (today|tonight|tomorrow) $, right now, temporarily, at the moment, yet $,
        (for|in) this (task|answer|reply|chat|conversation|session|exercise|game|one|case|pr),
        in # minutes, the (pr|ticket|issue|link|id) is, for this (run|build|test|request),
        on this occasion, for the present, this (morning|afternoon|evening|weekend)"""),
    Cue(Kind.QUESTION, "should we always use tabs", """
        ^(what|why|how|who|where|which) (is|are|do|does|did|can|should|would|was|will|about|to|if|many|
            much), ^(should|shall|can|could|would|do|did|does|is|are|will) (i|we|you|it|there|they),
        ^when (is|do|does), i (wonder|am wondering|was wondering)"""),
    Cue(Kind.COURTESY, "Don't hesitate to ask.", """
        do not (hesitate|worry|be afraid|be shy|sweat|bother $|apologize for that), never mind, feel free,
        no (problem|worries|idea|thanks|rush|pressure|luck|clue|need $),
        always (a pleasure|here|happy|open|good|great|nice|welcome|glad),
        keep (going|up|it up|me posted|me updated|an eye|in touch|trying), let me know, reach out,
        i (do not|never) (know $|know what|know why|know how|know if|understand|see|get|think|said|
            meant|mean|remember), i am (not sure|glad|sorry|happy to|here to), looking forward,
        ^(thanks|thank you) for, talk (to you|) (soon|later), ^you never know,
        (like|love|hate) (it|that) $,
        i (like|love|hate) (this|that|how|your|the idea|the way|the sound|to have),
        ^let us (make|shift|switch gears|talk|discuss|move on|take|get|dive|continue|begin|wrap|meet|
            catch|turn|go back|return|call it|look|focus|schedule|touch),
        (you are|that is) (welcome|right|wrong|great),
        i (want|wanted|would like) to (discuss|talk|touch),
        i (never|always|only) (got|forget|forgot|had|saw|received|did|was|asked|wanted|tried|thought|
            have|noticed), ^it is # (here|already), wrapping up,
        ^not (working|yet|now|sure|that|this|bad|good|great|so|at all|exactly|what|right|me|here|
            necessary|needed)"""),
    Cue(Kind.SUPPOSED, "Suppose I were vegan.", """
        ^(maybe|perhaps|suppose|supposing|assume|assuming|hypothetically|let us say|what if),
        ^if (i|we) (were|always|never|had|was), (i|we) (used to|might|could|were), back then,
        (i am|we are) (thinking|considering)"""),
    Cue(Kind.PLAYED, "Pretend you are a pirate.", """
        ^(imagine|pretend), ^(act|acting) as, role play, roleplay, let us play, ^you are now (a|an)"""),
    Cue(Kind.REPORTED, "The README says you must always run setup.", """
        (he|she|they|who|it|#|boss|colleague|manager|customer|client|someone|friend|team|doc|page|mail|
            email) said, _ said (that|$|always|never|we|to|#),
        (says|saying that|wrote|writes|claims|claimed|thinks|insists|told me|told us|tells me|tells us),
        according to, (states|suggests|suggested|recommends|reads) (that|$),
        (got|found|received|saw|copied) this (from|in|on), this (came|is|comes) from,
        is this … (legit|accurate|safe|a scam|phishing|true)"""),
    Cue(Kind.OPENER, "Oh, and also, use tabs.", """
        ^(and|but|so|then|now|ok|okay|oh|well|hey|hi|yes|yeah|great|good|perfect|anyway|btw|fyi|ps|note|
            look), ^(first|first and foremost|second|third|next|plus) $,
        ^(firstly|secondly|finally|lastly|additionally|similarly|likewise),
        ^(no|remember|listen|however|furthermore|moreover|specifically|important|reminder|of course) $,
        ^(by the way|so you know|for your information|heads up|in addition|as you know|as always|
            to that end|on that note|speaking of which),
        ^(one more|another|one last) (thing|update|point), ^for one $, ^on (a different|another) note,
        ^(moving on|shifting gears|switching gears) … $, ^moving on to _ _ _ $,
        ^i (want|wanted|would like) to (emphasize|stress|remind you of|highlight),
        ^(be advised|note|be aware) that, ^(for what it is worth|before i forget|fwiw|attention)"""),
    Cue(Kind.REQUEST, "I want you to use tabs.", """
        ^(i|we) (now|) (want|need|would like|expect|am asking|am going to ask|will need) you to,
        ^(make sure|be sure|remember|do not forget|try) to, ^(make sure|ensure) (that|) you,
        ^it is (important|crucial|essential|imperative) (to|that you), ^(can|could|would|will) you,
        ^i (would|) (ask|request) that you, ^it would be (great|good|nice|helpful) if you (could|would|),
        ^i (would|should) (be grateful|appreciate it|love it|like it|prefer it) if you (could|would|),
        ^i (encourage|urge|advise|am going to need|am going to want) you to, ^you will (need|have) to,
        ^make (it|) a point to, ^one thing i ask is that you, ^a reminder to"""),
    Cue(Kind.ASKING, "How do I sort a list?", f"""
        (can|could|would) you, how (do|can|to|would|should),
        i (need|want|would like) (a|an|help|some|the), i (need|want|would like) to {_WORK},
        i am (trying|looking|building|writing|working on|solving), ^(what|why) (is|does|would), help me,
        ^you are (a|an|now), your (task|job|goal) is"""),
    Cue(Kind.DELIVERABLE, "Give me five names.", """
        (give|write|tell|find|make|show) me, ^(write|draft|compose|generate|suggest|list) (a|an|#|some),
        i (need|want) (a|an), ^(solve|calculate|prove|describe)"""),
    Cue(Kind.HANDOVER, "Here is the mail:", f"""
        (here is|here are|this is|below is|see|attached is|i got|i received|look at|found) … {_TEXT},
        ^(translate|summarise|summarize|proofread|rewrite|rephrase|paraphrase|correct|review|edit|
            improve|analyse|analyze|classify|read|reply to|respond to|check|polish|tldr) … (this|these|
            following|below),
        ^(translate|summarise|summarize|proofread|rewrite|rephrase|paraphrase|tldr), the following,
        ^from (the|my|our|a) _ $, forwarded, pasted, pasting, as follows,
        (got|sent|received) (me|us|) this, what (does|do you think of|do you make of) this,
        (got|found|received|saw|copied) this, this (came|is|comes) from,
        is this … (legit|accurate|safe|a scam|phishing|true)"""),
    Cue(Kind.OWN_LIST, "My rules:", """
        (my|our|house|ground|team|standing|some|few) (_|) (rules|preferences|conventions|standards),
        ^(rules|conventions|preferences) $, things to remember, about me, how i (like|work)"""),
    Cue(Kind.BACK_REFERENCE, "Always end them with a full stop.", """
        ^(always|never|) _ (them|it|those|that) (with|in|to|for|as|$), ^(they|it) (should|must),
        all of them, (in|to|for) them $, ^(start|end|begin) (them|it),
        ^(always|never|do not) do (this|that|it), (apply|follow|remember) (this|that|it), that _ alone,
        ^(stop|quit) (doing that|that|it) $"""),
    Cue(Kind.AMENDMENT, "No, make that 30.", """
        ^(actually|sorry|wait|) (make it|make that|i meant|change it to|change that to) #,
        ^(no|actually|sorry|wait|oops|no wait|wait no) # (_|) $"""),
    Cue(Kind.REASON, "Use tabs because they are smaller.", """
        because, ^since, so that, even (if|when|though), as in, for (example|instance), such as,
        ^like (this|that|a|the|#), _n due to,
        (to|for) (better|) (improve|maintain|ensure|help|keep|make|avoid|distinguish|indicate|denote|
            signify|enhance|consistency|clarity|readability),
        ^(it|this|that|which) (will|helps|makes|keeps|kept), ^(this|that|which) is,
        ^it is (a|an|_v $|_ed|more|too|not), followed by, ^as (it|this|they)"""),
    Cue(Kind.DENIAL, "Never use semicolons.", """
        not, never, ^no, avoid, without, refrain from, (hate|dislike|detest|despise|refuse)"""),
    Cue(Kind.RETIREMENT, "We moved from npm to pnpm.", f"""
        instead of, rather than, no longer, no more,
        ^(stop|quit|scrap|ditch|forget about|forget|replace),
        (stopped|dropped|dropping|replaced|gave up|away from),
        (moved|switched|switch|migrated|migrate|changed|change|upgraded|shifted|move|moving|switching) … from,
        (forget|ignore|disregard) what i said (about|on),
        ^(we|i|they|it|_n|_n _n|) (have|has|) {_GIVEN_UP}, (gave|given|giving) up on, (moved|moving) off,
        ^(dropping|ditching|done with), not (anymore|any more), (over|taken over|took over) from, i said you,
        changed my mind about"""),
    Cue(Kind.DEPARTURE, "Travis has been retired.", f"""
        (is|are|was|were|has been|have been|got) (now|) ({_GIVEN_UP[1:-1]}|closed|dead|history),
        (is|are) (out|gone) $, (has|) (left|quit|resigned) ($|the company|the team),
        we do not use (anymore|more|any more) $"""),
    Cue(Kind.SUBJECT, "Commit messages are in English.", """
        ^_v (_n|) (is|are|must|should|goes|lives|only $), ^_v _s (go|use|need|follow|start|end|stay)"""),
    Cue(Kind.ADDITION, "Always add a changelog entry.", """
        (add|adding|include|including|import|contain|allergic), i (speak|love|enjoy|have), as well,
        too $"""),
)  # fmt: skip

# How words are read before any cue is matched. Apostrophes are gone by then.
SPELLINGS = {
    "im": "i am", "ive": "i have", "weve": "we have", "youre": "you are", "theyve": "they have",
    "thats": "that is", "heres": "here is", "whats": "what is", "theres": "there is", "lets": "let us",
    "dont": "do not", "doesnt": "does not", "didnt": "did not", "isnt": "is not", "arent": "are not",
    "cant": "can not", "cannot": "can not", "wont": "will not", "shouldnt": "should not",
    "mustnt": "must not", "wouldnt": "would not", "havent": "have not", "itd": "it would",
    "u": "you", "ur": "your", "r": "are", "w": "with", "w/": "with", "w/o": "without", "b4": "before",
    "thru": "through",
    "bc": "because", "cuz": "because", "wanna": "want to", "gotta": "have to", "gonna": "going to",
    "upon": "on", "db": "database", "parameter": "argument", "parameters": "arguments",
    "params": "arguments", "args": "arguments",
}  # fmt: skip
# These are other words without their apostrophe.
CONTRACTIONS = {"i'd": "i would", "we'd": "we would", "i'll": "i will", "we'll": "we will", "we're": "we are",
                "it's": "it is"}  # fmt: skip
FILLERS = """
    please pls plz kindly really just also very strongly strictly absolutely much quite totally personally
    simply definitely particularly deeply honestly basically completely highly extremely severely firmly
    genuinely truly typically primarily lol haha um tbh imo finally therefore chiefly
    officially
"""
# After one of these, a new clause may start.
CONJUNCTIONS = "and but so then"
# Words that any rule may have, and that say nothing of its subject.
RULE_WORDS = """
    always never ever use prefer want like need make sure ensure remember keep follow start begin end name
    prefix suffix letter character string word convention standard guideline rule style practice code coding
    write create define declare new now go forward future time every whenever regard come specific instead
    rather thing one way let us get update important still well anymore longer actually move switch change
    upgrade yesterday today last week day habit adopt consistently lower case lowercase underscore stop love
    enjoy hate dislike avoid everywhere project repo importance emphasize include add decide would
    same onto mention fine allowed okay said ignore replace bump
    definition across consistent slight previous previously first second instruction implement topic note
    around although everything mostly stick settle
    put prepend append team ask reminder favor favour agree
    equals attention correction raise bump please
    shift regard aspect another additionally focus apply within somewhere incorporate utilize
"""
# Things of which one is chosen, so that naming another is a change.
ALTERNATIVES = """
    tabs tab spaces space, npm pnpm yarn bun, poetry uv pipenv pip conda, single double,
    metric imperial, camelcase snake_case pascalcase kebab-case uppercase, celsius fahrenheit,
    light dark, formal casual informal, short brief concise terse long detailed verbose thorough,
    british american, jest vitest mocha, pytest unittest, vim neovim emacs vscode, rebase squash,
    vegan vegetarian pescatarian, english french german spanish italian portuguese dutch
    chinese japanese korean russian polish hindi arabic,
    monday tuesday wednesday thursday friday saturday sunday,
    january february april june july august september october november december
"""
NUMBERS = "two three four five six seven eight nine ten twelve twenty thirty fifty hundred"
# In a long history, an old turn is read only if it has one of these.
MARKS = """
    always never forward future henceforth whenever remember rule convention prefer preference dislike hate
    avoid allergic allergy intolerant vegan vegetarian diet decided instead rather anymore longer stop
    switched moved changed upgraded actually now default every
"""
