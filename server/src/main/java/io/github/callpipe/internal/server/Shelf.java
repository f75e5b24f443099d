package io.github.callpipe.internal.server;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Predicate;

/** The last few things that the workbench made, each under an id that cannot be guessed. */
final class Shelf<T extends AutoCloseable> implements AutoCloseable {
    private static final int MOST = 8;

    private final Map<String, T> things = new LinkedHashMap<>(MOST, 1, true);
    private final String noun;
    private final Predicate<T> canGo;

    Shelf(String noun, Predicate<T> canGo) {
        this.noun = noun;
        this.canGo = canGo;
    }

    /** Takes the thing over, and closes the one that was unused for longest. */
    synchronized String add(T thing) {
        if (things.size() >= MOST) {
            Optional<String> oldest = things.entrySet().stream()
                    .filter(entry -> canGo.test(entry.getValue()))
                    .map(Map.Entry::getKey)
                    .findFirst();
            close(oldest.map(things::remove).orElse(thing));
            if (oldest.isEmpty()) {
                throw new HttpProblem(503, MOST + " of the workbench's " + noun + "s are under way. Stop one first.");
            }
        }
        String id = UUID.randomUUID().toString();
        things.put(id, thing);
        return id;
    }

    synchronized T get(String id) {
        T thing = things.get(id);
        if (thing == null) {
            throw new HttpProblem(404, "That " + noun + " is no longer kept. The server keeps the last " + MOST + ".");
        }
        return thing;
    }

    private static void close(AutoCloseable thing) {
        try {
            thing.close();
        } catch (Exception e) {
            System.getLogger(Shelf.class.getName()).log(System.Logger.Level.DEBUG, "a temporary file stays", e);
        }
    }

    @Override
    public synchronized void close() {
        things.values().forEach(Shelf::close);
    }
}
