// Written by scripts/renew-api. Do not edit.
package io.github.callpipe;

public final class Row extends java.util.AbstractMap<String, Object> {
    private Row() {}
    public java.util.Set<java.util.Map.Entry<String, Object>> entrySet() { throw null; }
    public Object get(Object arg0) { throw null; }
    public <T> T get(String arg0, Class<T> arg1) { throw null; }
}
