package io.github.callpipe.internal.spark;

import io.github.callpipe.Remedy;
import io.github.callpipe.Wording;

/** Refers to settings as Spark options, and omits the remedies that no option offers. */
enum SparkOptionWording implements Wording {
    INSTANCE;

    @Override
    public String name(String setting) {
        return setting.equals("once-per") ? "the option run" : "the option " + setting;
    }

    @Override
    public String advice(Remedy remedy) {
        if (remedy.setting().equals("driver-jar")) {
            return "To " + remedy.purpose()
                    + ", add its jar with --jars or spark.jars, and name its class in the option driver.";
        }
        boolean pairs = remedy.setting().equals("map") || remedy.setting().equals("arg");
        return remedy.action() == Remedy.Action.SET && (pairs || TaskOptions.KEYS.contains(remedy.setting()))
                ? "To " + remedy.purpose() + ", pass " + name(remedy.setting()) + (pairs ? ".PARAM." : ".")
                : "";
    }
}
