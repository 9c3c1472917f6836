/* A model's sizes, from config.json. */
#ifndef GPT2_CONFIG_H
#define GPT2_CONFIG_H

typedef struct config {
    int layers;
    int heads;
    int width;
    int hidden; /* the width inside each perceptron */
    int positions;
    int vocabulary;
    int end_token; /* -1 if there is none */
    double epsilon;
} config;

/* Fails unless it describes the model that network.c computes. */
config config_read(const char *folder);

#endif
