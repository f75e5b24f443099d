package io.github.callpipe.e2e;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * A routine named work that nobody chose. It does a few deeds, each for some of its rows, and each directly or behind a
 * cover that hides it from a reading of the source. A deed takes n and leaves a number in x, which adds to the result.
 *
 * <p>The options say which deeds may be drawn. None gives a value that differs between two equal runs: the clock is only
 * compared with itself, and sequences start anew.
 */
abstract class RandomRoutine {
    enum Form {
        FUNCTION,
        PROCEDURE,
        ROWS
    }

    final Random random;
    final RandomOptions options;
    final Form form;

    /** Removes what the last routine made, and makes this one. */
    final List<String> setup = new ArrayList<>();

    /** Those that calls may change. */
    final List<String> tables = new ArrayList<>(List.of("t", "account", "results"));

    /** Puts back, before each run, what is not compared and so is not among the tables. */
    final List<String> resets = new ArrayList<>();

    RandomRoutine(Random random, RandomOptions options) {
        this.random = random;
        this.options = options;
        this.form = pick(Form.FUNCTION, Form.FUNCTION, Form.PROCEDURE, Form.PROCEDURE, Form.ROWS);
    }

    /** Gives the routine its deeds. */
    static RandomRoutine of(RandomRoutine routine) {
        Random random = routine.random;
        routine.begin();
        StringBuilder body = new StringBuilder();
        for (int i = 0, deeds = 1 + random.nextInt(4); i < deeds; i++) {
            int every = routine.pick(1, 1, 2, 3, 7, 19, 47);
            // A deed that starts late meets a batch that is well under way.
            String when = "MOD(n, " + every + ") = " + random.nextInt(every) + routine.pick("", "", " AND n > 45");
            body.append(routine.conditional(
                    when, routine.covered(i) + " " + routine.assign("total", "total * 3 + COALESCE(x, 0)")));
        }
        routine.define(body.toString());
        return routine;
    }

    @SafeVarargs
    final <T> T pick(T... choices) {
        return choices[random.nextInt(choices.length)];
    }

    String conditional(String condition, String statements) {
        return "IF " + condition + " THEN " + statements + " END IF; ";
    }

    abstract void begin();

    abstract String assign(String variable, String value);

    /** Statements that do a deed. Whatever they need is added to the setup, under names that end with the number. */
    abstract String covered(int number);

    abstract void define(String body);
}
