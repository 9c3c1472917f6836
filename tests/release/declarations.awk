# Lists what public headers declare, one a line: functions, callback types, and enumerators and fields with their
# positions. Each file is one record.
BEGIN { RS = "\001" }

function squeeze(text) {
    gsub(/[ \n]+/, " ", text)
    gsub(/^ | $/, "", text)
    return text
}

function list_members(heading, body, separator,    count, members, i) {
    count = split(body, members, separator)
    for (i = 1; i <= count; i++)
        if (squeeze(members[i]) != "")
            print heading " " (i - 1) ": " squeeze(members[i])
}

{
    gsub(/\/\*([^*]|\*+[^*\/])*\*+\//, "")
    gsub(/\\\n/, "")
    gsub(/(^|\n)(#|template)[^\n]*/, "\n")
    while (match($0, /(struct|enum)[ a-z_]*\{[^}]*\}[^;]*;/)) {
        split(substr($0, RSTART, RLENGTH), parts, /[{}]/)
        $0 = substr($0, 1, RSTART - 1) ";" substr($0, RSTART + RLENGTH)
        list_members(squeeze(parts[1]), parts[2], parts[1] ~ /^enum/ ? "," : ";")
    }
    count = split($0, statements, ";")
    for (i = 1; i <= count; i++)
        if (match(statements[i], /(TZ_API|typedef) .*\)/))
            print squeeze(substr(statements[i], RSTART))
}
