% Measures of a model's predictions, and of the distance between distributions. Logarithms are natural.

% System: RMSE
\operatorname{RMSE}[\mathbf{y} \in \mathbb{R}^N, \hat{\mathbf{y}} \in \mathbb{R}^N] = \sqrt{\frac{1}{N} \|\mathbf{y} - \hat{\mathbf{y}}\|^2}

% These read a confusion matrix, with a row for each true class and a column for each predicted one.
% F1 is the harmonic mean of the mean precision and the mean recall.
\operatorname{Accuracy}[\mathbf{C}] = \frac{\operatorname{tr}[\mathbf{C}]}{\sum_{j,k} C_{jk}}
\operatorname{Precision}_k[\mathbf{C}] = \frac{C_{kk}}{\sum_j C_{jk}}
\operatorname{Recall}_k[\mathbf{C}] = \frac{C_{kk}}{\sum_j C_{kj}}
\operatorname{F1}[\mathbf{C} \in \mathbb{R}^{K \times K}] = \frac{2}{K / P + K / R} where
    P = \sum_k \operatorname{Precision}_k[\mathbf{C}]
    R = \sum_k \operatorname{Recall}_k[\mathbf{C}]

% System: Entropy, cross-entropy, KL, JS
\operatorname{CrossEntropy}[\mathbf{p}, \mathbf{q}] = -\sum_k p_k \log[q_k]
\operatorname{Entropy}[\mathbf{p}] = \operatorname{CrossEntropy}[\mathbf{p}, \mathbf{p}]
\operatorname{KL}[\mathbf{p}, \mathbf{q}] = \operatorname{CrossEntropy}[\mathbf{p}, \mathbf{q}] - \operatorname{Entropy}[\mathbf{p}]
\operatorname{JS}[\mathbf{p}, \mathbf{q}] = \operatorname{Entropy}\left[\frac{\mathbf{p} + \mathbf{q}}{2}\right]
    - \frac{\operatorname{Entropy}[\mathbf{p}] + \operatorname{Entropy}[\mathbf{q}]}{2}

% System: Perplexity
% p holds the probability that a model gave to each token of a text. A uniform guess among V tokens scores V.
\operatorname{Perplexity}[\mathbf{p} \in \mathbb{R}^N] = \exp\left[-\frac{1}{N} \sum_n \log[p_n]\right]
