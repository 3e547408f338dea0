// Writes unicode.json. Run it with Java 17: java UnicodeTables.java > unicode.json
import java.util.*;
import java.util.function.*;
import java.util.stream.*;

class UnicodeTables {
    // In the order of Character.getType, which skips 17.
    static final String[] CATEGORIES =
        "Cn Lu Ll Lt Lm Lo Mn Me Mc Nd Nl No Zs Zl Zp Cc Cf - Co Cs Pd Ps Pe Pc Po Sm Sc Sk So Pi Pf".split(" ");

    /** For each value of a property, the code points at which its ranges start and stop. */
    static void edges(Map<String, List<Integer>> into, IntFunction<Object> property) {
        Object last = null;
        for (int point = 0; point <= 0x110000; point++) {
            Object value = point < 0x110000 ? property.apply(point) : null;
            if (!Objects.equals(value, last))
                for (Object each : new Object[] {last, value})
                    if (each != null) into.computeIfAbsent(each.toString(), k -> new ArrayList<>()).add(point);
            last = value;
        }
    }

    static List<Integer> pairs(IntUnaryOperator map) {
        return IntStream.range(0, 0x110000).filter(p -> map.applyAsInt(p) != p)
            .flatMap(p -> IntStream.of(p, map.applyAsInt(p))).boxed().toList();
    }

    static String json(Map<String, ?> map) {
        return map.entrySet().stream().map(e -> "\"" + e.getKey() + "\":" + e.getValue())
            .collect(Collectors.joining(",\n", "{\n", "\n}")).replace(" ", "");
    }

    static String section(Consumer<Map<String, List<Integer>>> fill) {
        var map = new TreeMap<String, List<Integer>>();
        fill.accept(map);
        return json(map);
    }

    public static void main(String[] arguments) {
        Map<String, IntPredicate> binary = Map.of(
            "Alphabetic", Character::isAlphabetic, "Ideographic", Character::isIdeographic,
            "Lowercase", Character::isLowerCase, "Uppercase", Character::isUpperCase);
        System.out.println(json(new TreeMap<>(Map.of(
            "category", section(map -> edges(map, p -> CATEGORIES[Character.getType(p)])),
            "script", section(map -> edges(map, Character.UnicodeScript::of)),
            "block", section(map -> edges(map, Character.UnicodeBlock::of)),
            "binary", section(map -> binary.forEach((name, has) -> edges(map, p -> has.test(p) ? name : null))),
            "case", section(map -> {
                map.put("lower", pairs(Character::toLowerCase));
                map.put("upper", pairs(Character::toUpperCase));
            })))));
    }
}
