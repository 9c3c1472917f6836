#!/bin/sh
# The example on a tiny model with random weights, and on folders and prompts that are not what it needs.
set -eu
program=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
original=$scratch/original
model=$scratch/model

# The first 256 tokens are the bytes, in order.
write_vocabulary() {
    spare=256
    echo '{'
    for byte in $(seq 0 255); do
        code=$byte
        if [ $((byte <= 32 || (byte >= 127 && byte <= 160) || byte == 173)) -eq 1 ]; then
            code=$spare
            spare=$((spare + 1))
        fi
        printf '"\\u%04x": %d,\n' "$code" "$byte"
    done
    echo "\"he\": 256, \"th\": 257, \"Ġt\": 258, \"Ġthe\": 259, \"'s\": 260, \"ĠĠ\": 261, \"Ã©\": 262,"
    echo '"<|endoftext|>": 263}'
}

mkdir "$original"
write_vocabulary >"$original/vocab.json"
printf '%s\n' '#version: 0.2' 'h e' 'Ġ t' 't h' 'Ġt he' "' s" 'Ġ Ġ' 'Ã ©' >"$original/merges.txt"
printf '%s\n' '{"model_type": "gpt2", "n_layer": 2, "n_head": 3, "n_embd": 24,' \
    '"n_positions": 150, "vocab_size": 264, "eos_token_id": null}' >"$original/config.json"
"${program}_tiny" "$original/model.safetensors"

restore() {
    rm -rf "$model"
    cp -r "$original" "$model"
}

fail() {
    printf '%s\n' "$@"
    exit 1
}

# Leaves the tokens in $tokens, on one line.
generate() {
    "$program" "$model" --numbers "$@" >"$scratch/tokens"
    tokens=$(xargs <"$scratch/tokens")
}

gives() {
    wanted=$1
    shift
    generate "$@"
    [ "$tokens" = "$wanted" ] || fail "for $*, expected" "$wanted" "but got" "$tokens"
}

refuses() {
    wanted=$1
    shift
    status=0
    "$program" "$model" "$@" >"$scratch/text" 2>"$scratch/log" || status=$?
    if [ "$status" -ne "${refusal:-1}" ] || ! grep -q -e "$wanted" "$scratch/log"; then
        fail "expected the error \"$wanted\", but got status $status and:" "$(cat "$scratch/log")"
    fi
    restore
}

# The tokenizer.
restore
gives '116 256 259 260' --tokens 0 "the the's" # "h e" is listed before "t h"
gives '97 261 32 98 261' --tokens 0 'a   b  '  # the last space goes with the next word
gives '262 32 263 258' --tokens 0 'é <|endoftext|> t'
text=$(printf 'Tabs\tand\r\n\n  lines: naïve 日本語 👩‍👧 \001\177 <|endoftext|> the end')
"$program" "$model" --tokens 0 "$text" >"$scratch/text"
printf '%s\n' "$text" | cmp - "$scratch/text"

# Decoding with the cache, up to the last position, agrees with plain loops over the whole text.
agrees_with_oracle() {
    generate --tokens 0 "$1"
    known=$(wc -l <"$scratch/tokens")
    generate --tokens $((150 - known)) "$@"
    [ "$(wc -l <"$scratch/tokens")" -eq 150 ] || fail "the text ends early: $tokens"
    [ "$(tail -n +$((known + 1)) "$scratch/tokens" | sort -u | wc -l)" -gt 20 ] || fail "too dull a test: $tokens"
    xargs "${program}_plain" "$model/model.safetensors" <"$scratch/tokens" >"$scratch/likeliest"
    sed -n "$known,149p" "$scratch/likeliest" >"$scratch/expected"
    tail -n +$((known + 1)) "$scratch/tokens" | diff "$scratch/expected" -
}
agrees_with_oracle 'A' --threads 1
agrees_with_oracle "$(seq -s ' ' 30)" --threads 2

# The prompt is one compilation, and each size of the cache is another. No token needs one of its own.
generate --tokens 60 --verbose 'Hi' 2>"$scratch/many"
generate --tokens 3 --verbose 'Hi' 2>"$scratch/few"
[ "$(grep -c '^compiled "step"' "$scratch/many")" -eq 2 ]
[ "$(wc -l <"$scratch/few")" -eq "$(wc -l <"$scratch/many")" ]

# Sampling.
prompt="the cat's café"
generate "$prompt"
greedy=$tokens
gives "$greedy" --temperature 1e-6 "$prompt"
generate --temperature 3 --seed 1 "$prompt"
sampled=$tokens
[ "$sampled" != "$greedy" ]
gives "$sampled" --temperature 3 --seed 1 "$prompt"
generate --temperature 3 --seed 2 "$prompt"
[ "$tokens" != "$sampled" ]

# The end token stops the text, and is not printed.
generate --tokens 0 "$prompt"
unfinished=$tokens
generate --tokens 1 "$prompt"
sed -i "s/null/${tokens##* }/" "$model/config.json"
gives "$unfinished" "$prompt"
restore

# The other published naming, and files as other editors save them.
"${program}_tiny" "$model/model.safetensors" transformer
sed -i 's/$/\r/; 1s/^/\xEF\xBB\xBF/' "$model/config.json" "$model/vocab.json" "$model/merges.txt"
gives "$greedy" "$prompt"
sed 's/$/ /' "$original/merges.txt" | tr '\n' '\r' >"$model/merges.txt"
gives "$greedy" "$prompt"
restore

# Bad prompts and options.
refuses "3 tokens and 148 more are too long for the model's 150 positions" --tokens 148 abc
refuses 'the prompt is empty' ''
refuses 'cannot be read as UTF-8' "$(printf 'caf\351')"
refusal=2
refuses '--tokens takes a whole number' --tokens 1.5 abc
refuses '^Usage'
refusal=1

# Bad folders.
for name in config.json vocab.json merges.txt model.safetensors; do
    rm "$model/$name"
    refuses "$model/$name: No such file" abc
done

refuses_edit() {
    sed -i "$2" "$model/$1"
    refuses "$3" abc
}
refuses_edit config.json 's/}//' 'config.json:3: it is not valid JSON'
refuses_edit config.json 's/"gpt2"/"llama"/' 'its model_type is "llama", but only "gpt2" is supported'
refuses_edit config.json 's/"n_head": 3,//' 'its n_head must be an integer'
refuses_edit config.json 's/"n_head": 3/"n_head": 5/' 'n_embd of 24 is not a multiple of its n_head of 5'
refuses_edit config.json 's/"n_embd": 24/"n_embd": 48/' 'wte.weight does not have the shape'
refuses_edit config.json 's/"n_layer": 2/"n_layer": 1/' 'it has 2 layers, but config.json has an n_layer of 1'
refuses_edit config.json 's/"n_layer": 2/"n_layer": 3/' 'it has 2 layers, but config.json has an n_layer of 3'
refuses_edit config.json 's/null/[263]/' 'its eos_token_id must be'
refuses_edit vocab.json 's/263/264/' "below the model's vocab_size of 264"
refuses_edit vocab.json '/u0041/d' 'no token "A" for the byte 65'
refuses_edit merges.txt 's/t h/t x/' 'merges.txt:4: expected two tokens'
refuses_edit merges.txt '5,99d' 'no line makes "Ġthe", so it is cut short'
refuses_edit model.safetensors 's/h.1.mlp.c_fc.bias/h.1.mlp.c_fc.lost/' 'h.1.mlp.c_fc.bias'

iconv -f UTF-8 -t UTF-16 "$original/merges.txt" >"$model/merges.txt"
refuses 'merges.txt: it is not text in UTF-8' abc
truncate -s -100 "$model/model.safetensors"
refuses 'model.safetensors: .*cut short' abc
