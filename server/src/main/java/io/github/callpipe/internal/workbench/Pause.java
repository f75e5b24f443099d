package io.github.callpipe.internal.workbench;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.shared.Words;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How an attempt of a run ended, and how the run can continue.
 *
 * @param otherRun the id of another run that the message refers to, or null
 */
record Pause(
        State state,
        String message,
        List<Offer> offers,
        @Nullable String otherRun) {
    enum State {
        /** No further row will run until the user has answered. */
        ASKING,
        REFUSED,
        STOPPED,
        FAILED,
        DONE
    }

    Pause(State state, String message, Offer... offers) {
        this(state, message, List.of(offers), null);
    }

    boolean offers(Offer.Kind kind) {
        return offers.stream().anyMatch(offer -> offer.kind() == kind);
    }

    Map<String, @Nullable Object> asJson() {
        Map<String, @Nullable Object> json = new HashMap<>();
        json.put("state", Words.lower(state.name()));
        json.put("message", message);
        json.put(
                "offers",
                offers.stream()
                        .map(offer -> Map.of("kind", offer.kind().word(), "label", offer.label()))
                        .toList());
        json.put("other_run", otherRun);
        return json;
    }

    static Pause of(Asked json) {
        return new Pause(
                State.valueOf(String.valueOf(json.text("state")).toUpperCase(Locale.ROOT)),
                String.valueOf(json.text("message")),
                json.objects("offers").stream()
                        .map(offer -> new Offer(
                                requireNonNull(Offer.Kind.of(offer.text("kind"))), String.valueOf(offer.text("label"))))
                        .toList(),
                json.text("other_run"));
    }
}
