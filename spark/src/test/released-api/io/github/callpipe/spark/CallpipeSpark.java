// Written by scripts/renew-api. Do not edit.
package io.github.callpipe.spark;

public final class CallpipeSpark {
    private CallpipeSpark() {}
    public static org.apache.spark.sql.Dataset<org.apache.spark.sql.Row> enrich(org.apache.spark.sql.Dataset<org.apache.spark.sql.Row> arg0, java.util.Map<String, String> arg1) { throw null; }
}
